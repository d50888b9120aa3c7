"""The counts inside a neural model. src/core/counts.h has their equation."""
