"""What the IR behind the memory operands tells the scheduler.

Follows `BasicAliasAnalysis.cpp` and `ValueTracking.cpp`.
"""
