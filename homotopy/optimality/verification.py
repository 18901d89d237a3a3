"""Check a float path against the optimality conditions, with no help from the tracker."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document
from homotopy.display.paths import verification_document
from homotopy.display.shown import Shown
from homotopy.problem.model import Features, Problem

TOLERANCE = 1e-10
_ENTRIES_AT_ONCE = 2**21


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    """Whether a path is optimal, and where it comes closest to failing.

    `worst` is the largest miss in a variable's optimality condition, relative to
    `|x_j| (|y| + sum |x_k| |b_k|)`. A float path is `ok` if that is below 1e-10.

    >>> from homotopy import compute_path
    >>> report = compute_path([[1, 0], [0, 1]], [3, -1]).verify()
    >>> report.ok, report.worst
    (True, 0.0)
    """

    ok: bool
    worst: Any
    lam: Any = None
    variable: int | None = None
    problem: str | None = None  # what fails, if anything does

    def __bool__(self) -> bool:
        return self.ok

    def _document(self) -> Document:
        return verification_document(self)


def verify_floats(problem: Problem, lams: Array, variables: Array, coefs: Array) -> Verification:
    """Check the path on which `variables` have these coefficients, and all others are zero.

    Gradients are affine between breakpoints. So a segment is optimal throughout if, at both of its
    ends, all of them are within their bounds and those of its own variables are on them.
    """
    features = problem.features
    fault = shape_fault(problem, lams, variables, coefs)
    if fault:
        return Verification(False, np.inf, problem=fault)
    norms, penalties = column_norms(features), features.penalties
    units = np.where(features.system.eligible, features.divisor / np.where(norms, norms, 1), 0)
    response = np.sqrt(problem.response @ features.weighted(problem.response))
    sizes = np.maximum(response + abs(coefs) @ norms[variables], np.finfo(float).tiny)
    worst, lam, variable = 0.0, None, None
    step = max(_ENTRIES_AT_ONCE // max(features.count, len(problem.response)), 16)
    # LAR holds a variable to its bound from its join onwards, whatever its coefficient does.
    held = np.logical_or.accumulate(coefs != 0) if features.options.method == "lar" else coefs
    for first in range(0, max(len(lams) - 1, 1), step):
        rows = slice(first, first + step + 1)
        nonzero = held[rows].any(axis=0) | (penalties[variables] == 0)
        own, block = variables[nonzero], coefs[rows][:, nonzero]
        gradients, limits = problem.gradients(own, block), np.outer(lams[rows], penalties)
        inner, bounds = gradients[:, own], limits[:, own]
        misses = np.abs(gradients, out=gradients) if features.system.two_sided else gradients
        misses -= limits
        sides = required_sides(problem, held[rows][:, nonzero], inner)
        own_misses = np.where(penalties[own] == 0, abs(inner), misses[:, own])
        for end in (slice(None, -1), slice(1, None)):
            off = abs(inner[end] - sides * bounds[end]) * (sides != 0)
            np.maximum(own_misses[end], off, out=own_misses[end])
        misses[:, own] = own_misses
        misses *= units
        peaks = misses.max(axis=1) / sizes[rows]
        if not peaks.max() <= worst:
            row = int(np.argmax(peaks))
            worst, lam, variable = (
                float(peaks[row]),
                float(lams[first + row]),
                int(misses[row].argmax()),
            )
    ok = worst < TOLERANCE
    return Verification(ok, worst, lam, variable, None if ok else "an optimality condition fails")


def shape_fault(problem: Problem, lams: Array, variables: Array, coefs: Array) -> str | None:
    """Return what is wrong with a path regardless of the data, if anything."""
    features = problem.features
    signed = coefs[:, features.penalties[variables] != 0]
    if not (lams[:-1] > lams[1:]).all() or not lams[-1] >= 0:
        return "the breakpoints do not decrease to 0 or above"
    if (signed[0] != 0).any():
        return "a penalised coefficient is nonzero at the first breakpoint"
    if (coefs[:, ~features.system.eligible[variables]] != 0).any():
        return "an excluded variable is nonzero"
    above, below = signed > 0, signed < 0
    if not features.system.two_sided and below.any():
        return "a coefficient is negative"
    if (
        features.options.method == "lasso"
        and (above[:-1] & below[1:] | below[:-1] & above[1:]).any()
    ):
        return "a coefficient changes sign inside a segment"
    return None


def required_sides(problem: Problem, coefs: Array, gradients: Array) -> Array:
    """Return, for each segment, the bound that the method holds each gradient to: -1, 1 or none."""
    top, bottom, method = coefs[:-1], coefs[1:], problem.features.options.method
    if method == "lar":
        joined = np.logical_or.accumulate(np.asarray(coefs != 0))[1:]
        return np.where(joined, np.where(gradients[:-1] > 0, 1, -1), 0)
    leaning = top + bottom if method == "lasso" else bottom - top
    # A change in the last digits of a coefficient is no move.
    still = 0 if method == "lasso" or coefs.dtype == object else 1e-13 * abs(top)
    return np.asarray((leaning > still).astype(np.int8) - (leaning < -still))


def column_norms(features: Features) -> Array:
    """Return the weighted norm of each centred column, with its ridge."""
    stored, shifts = features.columns.stored, features.columns.shifts
    weights = np.ones(stored.shape[1]) if features.weights is None else features.weights
    if features.is_gram:
        squares = stored.diagonal()
    elif shifts is None:
        squares = np.einsum("ij,ij,j->i", stored, stored, weights)
    else:
        squares = stored.multiply(stored) @ weights - shifts**2 * weights.sum()
    return np.asarray(np.sqrt(np.maximum(squares, 0) + features.system.ridge) / features.scales)
