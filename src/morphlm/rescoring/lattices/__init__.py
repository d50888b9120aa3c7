"""Word lattices: their formats, and the search through them."""
