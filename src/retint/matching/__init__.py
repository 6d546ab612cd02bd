"""Giving a picture the colours of a reference."""
