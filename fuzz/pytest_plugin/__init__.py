"""For CI: JUnit XML, GitHub annotations and the pytest plugin, which every pytest run loads."""
