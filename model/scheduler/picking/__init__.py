"""Puts the nodes of a dependence graph in order."""
