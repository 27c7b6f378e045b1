"""Faults that tests plant in the modelled scheduler, to measure what the search finds."""
