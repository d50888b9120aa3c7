"""Reading text, and what is derived from it before training: vocabulary, factors and word classes."""
