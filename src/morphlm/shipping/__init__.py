"""Models for other programs and for small devices."""
