"""A reader for each format of n-best lists. `../reading.py` chooses among them."""
