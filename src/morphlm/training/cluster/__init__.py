"""Training on many machines, with the extra `ray`. docs/scaling.md has the method."""
