"""Register budgets, pressure, and the trackers that follow it.

Follows `GCNRegPressure.cpp` and `RegisterPressure.cpp`.
"""
