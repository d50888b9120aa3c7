"""Finding the weights of an n-best list's features."""
