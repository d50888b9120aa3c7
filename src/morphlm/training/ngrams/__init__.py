"""Counting n-grams, Kneser-Ney's estimates from the counts, and `train-kn`."""
