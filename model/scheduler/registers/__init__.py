"""Register budgets, pressure, and the trackers that follow it."""
