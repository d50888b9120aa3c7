"""A model that favours a list of terms."""
