"""Restoring accents and mending typos."""
