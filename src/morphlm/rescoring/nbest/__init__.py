"""N-best lists: reading them, and the commands that add to them and choose from them."""
