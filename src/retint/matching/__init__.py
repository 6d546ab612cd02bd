"""Colour to colour, on arrays."""
