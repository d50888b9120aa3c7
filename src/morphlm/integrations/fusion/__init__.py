"""A model inside a decoder that writes the pieces of a tokeniser."""
