"""CIELAB, RGB spaces, colour differences and lookup tables."""
