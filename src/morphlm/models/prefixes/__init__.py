"""Scores for a word that is not yet whole, as sums over the words that begin alike."""
