"""Goes on training a stored model on new text, without the old. docs/adapting.md has the method."""
