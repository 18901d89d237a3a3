"""Choosing lambda by its held-out error."""
