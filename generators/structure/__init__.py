"""How operations are arranged: in regions, in control flow and under pressure."""
