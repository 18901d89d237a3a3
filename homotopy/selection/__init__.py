"""Choosing lambda."""
