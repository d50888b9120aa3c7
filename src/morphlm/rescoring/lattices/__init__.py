"""Word lattices: their three formats, and the search through them."""
