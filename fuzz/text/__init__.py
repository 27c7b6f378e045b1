"""Text for people and for CI. It is made last, and nothing reads it back."""
