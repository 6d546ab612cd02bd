"""Evaluation and plots."""
