"""The CLBL trainer and the Kneser-Ney estimator."""
