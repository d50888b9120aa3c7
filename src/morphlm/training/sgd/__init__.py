"""Stochastic gradient descent: epochs, threads, early stopping and checkpoints."""
