"""The stages that schedule regions, and keep or undo the result."""
