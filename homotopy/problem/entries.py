"""What makes an entry unusable as a real number, and what to do about it."""

import math
import numbers
import sys
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

_MOST_LISTED = 100


class Flaw(NamedTuple):
    what: str
    remedy: str
    error: type[Exception]


MISSING = Flaw("a missing value", "Drop or impute the missing values first.", ValueError)
INFINITE = Flaw("an infinite value", "Drop that row, or replace the value.", ValueError)
TEXT = Flaw(
    "text",
    "Convert it with pandas.to_numeric, or encode categories with pandas.get_dummies.",
    TypeError,
)
COMPLEX = Flaw(
    "a complex value",
    "Pass real numbers. To fit real coefficients to complex data, stack the real and imaginary "
    "parts as rows, in both X and y.",
    TypeError,
)
SYMBOLIC = Flaw("an expression with a symbol", "Substitute a number for it.", TypeError)


def is_exact_number(value: Any) -> bool:
    if type(value) in (int, float):
        return False
    sympy = sys.modules.get("sympy")
    return isinstance(value, Fraction) or bool(sympy and isinstance(value, sympy.Basic))


def flaw_of_type(value: Any) -> Flaw | None:
    """Say why a value is no real number. NaN and inf pass."""
    if isinstance(value, (numbers.Real, np.bool_, Decimal)) or is_exact_number(value):
        return None
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return MISSING
    if isinstance(value, (str, bytes)):
        return TEXT
    if isinstance(value, numbers.Complex):
        return COMPLEX
    return Flaw(f"a {type(value).__name__} value", "Pass real numbers.", TypeError)


def flaw_as_float(value: Any) -> Flaw | None:
    """Say why an exact number cannot be rounded to a float."""
    try:
        if is_exact_number(value):
            float(value)
    except TypeError:
        return COMPLEX if value.is_number else SYMBOLIC
    return None


def _flaw_of(value: Any) -> Flaw | None:
    if isinstance(value, (float, np.floating)) and not math.isfinite(value):
        return MISSING if math.isnan(value) else INFINITE
    return flaw_of_type(value)


def list_bad_columns(values: Any, labels: Any, wrong_types: Mapping[int, str]) -> str:
    """Return a sentence that names all unusable columns of a matrix, if there are several."""
    flaws = {j: {what} for j, what in wrong_types.items()}
    if isinstance(values, np.ndarray):
        suspect = np.ones(values.shape, bool) if values.dtype == object else ~np.isfinite(values)
        columns, entries = suspect.nonzero()[1], values[suspect]
    else:
        stored = values.tocoo()
        columns, entries = (part[~np.isfinite(stored.data)] for part in (stored.col, stored.data))
    for j, value in zip(columns.tolist(), entries, strict=True):
        if j not in wrong_types and (flaw := _flaw_of(value)):
            flaws.setdefault(j, set()).add(flaw.what)
    if len(flaws) < 2:
        return ""
    labels = list(labels)
    listed = [f"{labels[j]!r} ({', '.join(sorted(flaws[j]))})" for j in sorted(flaws)]
    rest = f", and {len(listed) - _MOST_LISTED:,} more" if len(listed) > _MOST_LISTED else ""
    return f" In all, {len(listed):,} columns are bad: {', '.join(listed[:_MOST_LISTED])}{rest}."
