"""The pytest plugin. Every run of pytest loads this package, so it imports nothing."""
