"""A reader for each format of n-best lists. `nbest.py` chooses among them."""
