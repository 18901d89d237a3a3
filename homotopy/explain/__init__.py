"""Worked accounts of a solution and of a path."""
