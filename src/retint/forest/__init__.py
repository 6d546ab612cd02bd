"""Decision trees on stacks of byte planes."""
