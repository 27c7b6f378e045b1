"""Puts the nodes of a dependence graph in order.

Follows `GCNSchedStrategy` and its base, `GenericScheduler`.
"""
