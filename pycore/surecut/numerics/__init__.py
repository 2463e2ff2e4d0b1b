"""Array checks, tail probabilities, the optimiser and the backends. NumPy only."""
