"""The `gcnfuzz` command. Commands import what they need when they run, to keep `--help` quick."""

from .app import main

__all__ = ["main"]
