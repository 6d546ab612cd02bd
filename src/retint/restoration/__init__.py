"""Restoring faded prints and wrong white balances, with one smooth colour map for each photo."""
