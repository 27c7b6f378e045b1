"""The function while it is being scheduled, and the analyses of it.

Follows `MachineFunction` and `LiveIntervals`.
"""
