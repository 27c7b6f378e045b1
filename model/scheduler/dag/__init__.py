"""The dependence graph of a region, and the mutations that adjust it.

Follows `ScheduleDAGInstrs` and the subclasses of `ScheduleDAGMutation`.
"""
