"""The constructs, settings and events that a bug can need, and how to take each out of a case."""

from . import allocated, hints, lanes, matrices, order, regions, remats, settings
from .scene import Scene, Trigger

CONSTRUCTS: dict[str, Trigger] = {
    name: trigger
    for module in (allocated, hints, lanes, matrices, order, regions, remats)
    for name, trigger in module.TRIGGERS.items()
}
SETTINGS = settings.TRIGGERS
"""They change so much that they are taken out only where there is no construct to take out."""
TRIGGERS = CONSTRUCTS | SETTINGS

__all__ = ["CONSTRUCTS", "SETTINGS", "TRIGGERS", "Scene"]
