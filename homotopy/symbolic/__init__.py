"""Paths that depend on a symbol."""
