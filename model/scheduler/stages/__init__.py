"""The stages that schedule regions, and keep or undo the result.

Follows the subclasses of `GCNSchedStage` in `GCNSchedStrategy.cpp`.
"""
