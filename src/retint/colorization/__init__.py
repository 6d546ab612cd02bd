"""Grey to colour, on arrays."""
