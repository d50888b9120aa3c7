"""`compare`: several models on one text, as figures and as a page."""
