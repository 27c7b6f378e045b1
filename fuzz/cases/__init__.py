"""Cases, and where they come from: the files of users, and the search of a campaign."""

from .case import Case

__all__ = ["Case"]
