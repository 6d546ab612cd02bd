"""Giving a grey picture colour."""
