"""Figures, from arrays of floats. matplotlib is imported only when one is drawn."""
