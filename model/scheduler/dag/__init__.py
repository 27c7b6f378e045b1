"""The dependence graph of a region, and the mutations that adjust it."""
