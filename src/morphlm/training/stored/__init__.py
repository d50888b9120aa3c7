"""A stored model, taken apart again for the jobs that change it."""
