"""Statements about solutions, worked out from a `Problem` and plain arrays."""
