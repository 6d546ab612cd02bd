"""Lookup tables as files: .cube, HaldCLUTs and tiled pictures, and ICC device links."""
