"""Choosing lambda by its held-out error."""

from homotopy.results.refit import Refit
from homotopy.selection.curve import CrossValidation
from homotopy.selection.validation import cross_validate

__all__ = ["CrossValidation", "Refit", "cross_validate"]
