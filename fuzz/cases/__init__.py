"""Where cases come from: the files of users, and the search of a campaign."""
