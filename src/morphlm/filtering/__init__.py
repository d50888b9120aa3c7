"""Keeping the lines of a corpus that a model likes."""
