"""A system's output against its references."""
