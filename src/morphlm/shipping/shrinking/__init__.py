"""From a neural model to a packed file of a given size."""
