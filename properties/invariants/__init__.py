"""The properties other than equivalence."""
