"""The counts inside a neural model. src/core/neural/counts.h has their equation."""
