"""Giving one object in a colour photo an exact colour."""
