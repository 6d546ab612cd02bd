"""Lookup tables as files: .cube, HaldCLUT and ICC device links."""
