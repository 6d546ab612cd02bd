"""Errors, threads, progress, the cache and safe writing."""
