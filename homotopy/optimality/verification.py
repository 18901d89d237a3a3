"""Check a float path, with no help from the engine: all that `proof` does, to rounding error."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Document, Facts, Phrase
from homotopy.display.shown import Shown
from homotopy.optimality.unit_columns import ENTRIES_AT_ONCE, ROUNDING, UnitColumns
from homotopy.problem.model import Features, Problem
lazy from homotopy.optimality.remainder import explicable
lazy from homotopy.optimality.shortest import Stretches, longer_stretches

TOLERANCE = 1e-10
_ON_BOUND = 1e-6  # relative to lambda
_TINY = np.finfo(float).tiny

NOT_SHORTEST = "the path is optimal, but not the solution of least norm"
NO_BEND = "the path does not bend at a breakpoint"


class Fault(NamedTuple):
    problem: str
    point: int
    variable: int | None = None
    miss: Number = None  # by how much a condition fails


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    """Whether a path is optimal, and where it comes closest to failing.

    `worst` is the largest miss in a variable's optimality condition, relative to
    `|x_j| (|y| + sum |x_k| |b_k|)`. A float path is `ok` if that is below 1e-10, and if it
    is of least norm, bends at each breakpoint and, when complete, ends at least squares.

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
        if self.ok:
            return Document(
                Phrase("optimal at every $lambda$ (worst relative miss {})", self.worst)
            )
        rows = [
            ("problem", self.problem),
            (Phrase("$lambda$"), self.lam),
            ("variable", self.variable),
            ("worst miss", self.worst),
        ]
        return Document("not optimal", [Facts([row for row in rows if row[1] is not None])])


def verify_floats(problem: Problem, lams: Array, variables: Array, coefs: Array) -> Verification:
    """Check the path on which `variables` have these coefficients, and all others are zero."""
    shape = shape_fault(problem, lams, variables, coefs)
    if shape:
        return Verification(False, np.inf, problem=shape)
    claim = _Claim(problem, lams, variables, coefs)
    closest = claim.survey.closest
    fault = (
        (None if closest.miss < TOLERANCE else closest)
        or next(claim.early_ends(), None)
        or next(claim.norm_faults(), None)
        or next(claim.needless_breakpoints(), None)
    )
    if fault is None:
        return Verification(True, closest.miss, float(lams[closest.point]), closest.variable)
    worst = np.inf if fault.miss is None else fault.miss
    return Verification(False, worst, float(lams[fault.point]), fault.variable, fault.problem)


class _Survey(NamedTuple):
    """What one pass over all gradients finds."""

    closest: Fault
    riders: Array  # rows of (segment, variable, side), for those on a bound with no need to be
    sides: Array  # `required_sides` of the path's own variables


@dataclass(frozen=True, eq=False)
class _Claim:
    """A float path, and the ways in which it could be wrong."""

    problem: Problem
    lams: Array
    variables: Array
    coefs: Array

    @cached_property
    def columns(self) -> UnitColumns:
        return UnitColumns(self.problem.features, column_norms(self.problem.features))

    @cached_property
    def sizes(self) -> Array:
        """At each breakpoint, the size of the terms that make up the residual."""
        fits = abs(self.coefs) @ self.columns.norms[self.variables]
        return np.asarray(np.maximum(self.problem.response_norm + fits, _TINY))

    @cached_property
    def centring_errors(self) -> Array:
        """At each breakpoint, the share of `sizes` that is rounding which centring has exposed."""
        features, columns = self.problem.features, self.columns
        if not features.options.fit_intercept:
            return np.zeros(len(self.lams))
        fits = abs(self.coefs) @ (columns.cancelled * columns.norms)[self.variables]
        response = abs(self.problem.offset) * features.total_weight**0.5
        return np.asarray(
            ROUNDING * (response + fits) / np.maximum(self.sizes, ROUNDING * response)
        )

    @cached_property
    def survey(self) -> _Survey:
        """Gradients are affine between breakpoints, so a segment is optimal if its ends are."""
        features, coefs = self.problem.features, self.coefs
        closest, riders = Fault("an optimality condition fails", 0, None, 0.0), []
        sides = np.zeros((len(coefs) - 1, len(self.variables)), np.int8)
        # LAR holds a variable to its bound from its join onwards, whatever its coefficient does.
        held = np.logical_or.accumulate(coefs != 0) if features.options.method == "lar" else coefs
        step = max(ENTRIES_AT_ONCE // max(features.count, len(self.problem.response)), 16)
        for first in range(0, max(len(coefs) - 1, 1), step):
            rows = slice(first, first + step + 1)
            penalised = features.penalties[self.variables] != 0
            nonzero = held[rows].any(axis=0) | ~penalised
            own = self.variables[nonzero]
            gradients = self.problem.gradients(own, coefs[rows][:, nonzero])
            required = required_sides(self.problem, held[rows][:, nonzero], gradients[:, own])
            required = required * penalised[nonzero]
            sides[first : first + step, nonzero] = required
            misses = self._misses(rows, gradients, own, required)
            peaks = misses.max(axis=1)
            riders.append(self._riders(first, gradients, misses, peaks, own, required))
            if features.options.fit_intercept:
                misses -= ROUNDING * self.columns.cancelled
                peaks = misses.max(axis=1) - self.centring_errors[rows]
            if not peaks.max() <= closest.miss:
                row = int(np.argmax(peaks))
                variable, miss = int(misses[row].argmax()), float(peaks[row])
                closest = Fault(closest.problem, first + row, variable, miss)
            if np.isnan(closest.miss):
                break
        return _Survey(closest, np.concatenate(riders), sides)

    def _misses(self, rows: slice, gradients: Array, own: Array, sides: Array) -> Array:
        """Return how far each gradient is past its bound, or off the one that it is held to."""
        features, inner = self.problem.features, gradients[:, own]
        limits = np.outer(self.lams[rows], features.penalties)
        bounds = limits[:, own]
        misses = np.subtract(features.system.sizes(gradients), limits, out=limits)
        misses[:, features.unpenalised] = abs(gradients[:, features.unpenalised])
        own_misses = misses[:, own]
        for end in (slice(None, -1), slice(1, None)):
            off = abs(inner[end] - sides * bounds[end])
            np.maximum(own_misses[end], off, out=own_misses[end], where=sides != 0)
        misses[:, own] = own_misses
        misses *= features.divisor * self.columns.inverse_norms
        misses /= self.sizes[rows, None]
        return np.asarray(misses)

    def _riders(
        self, first: int, gradients: Array, misses: Array, peaks: Array, own: Array, sides: Array
    ) -> Array:
        """Find the other variables that keep as close to a bound as the path's own do."""
        features = self.problem.features
        reach = 4 * (abs(peaks) + self.centring_errors[first : first + len(peaks)] + 4 * ROUNDING)
        near = misses >= -reach[:, None]
        near = near[:-1] & near[1:] & features.penalised
        near[:, own] &= sides == 0
        rows, variables = np.divmod(np.flatnonzero(near), features.count)
        # Far down a path, every gradient is within rounding of its bound.
        middles = gradients[rows, variables] + gradients[rows + 1, variables]
        high, low = self.lams[first + rows], self.lams[first + rows + 1]
        # And where lambda hardly moves, one that is near its bound by chance is so at both ends.
        width = np.where(low < high * (1 - _ON_BOUND), _ON_BOUND, TOLERANCE)
        on = abs(abs(middles) / ((high + low) * features.penalties[variables]) - 1) < width
        riders = np.column_stack([first + rows, variables, np.where(middles > 0, 1, -1)])
        return np.asarray(riders[on])

    def early_ends(self) -> Iterator[Fault]:
        """Look for more that least squares would explain, if the path claims to be complete."""
        features, end, size = self.problem.features, self.coefs[-1], self.sizes[-1]
        if self.lams[-1] != 0:
            return
        negligible, residual = (TOLERANCE + self.centring_errors[-1]) * size, size
        if not features.is_gram:
            residuals = self.problem.residuals(self.variables, end)
            ridge = features.divisor * (end * features.ridges[self.variables]) @ end
            residual = np.sqrt(residuals @ features.weighted(residuals) + ridge)
        if residual <= negligible:
            return
        two_sided = features.system.two_sided
        free = np.where(two_sided[self.variables], end != 0, self.survey.sides[-1:].any(axis=0))
        fitted = np.union1d(self.variables[free], features.unpenalised)
        gradients = self.problem.gradients(self.variables, end) * self.columns.inverse_norms
        gradients *= features.divisor / size
        miss = explicable(self.columns, gradients, fitted, two_sided, residual / negligible)
        if not miss * size <= negligible:
            yield Fault("the path ends short of least squares", len(self.lams) - 1, None, miss)

    def norm_faults(self) -> Iterator[Fault]:
        features, (_, riders, own_sides) = self.problem.features, self.survey
        if features.options.ridge:
            return
        variables = np.unique(np.concatenate([self.variables, riders[:, 1], features.unpenalised]))
        own = np.searchsorted(variables, self.variables)
        # Stretch 0 lies above the first breakpoint, and stretch k ends at breakpoint k.
        sides = np.zeros((len(self.lams), len(variables)), np.int8)
        sides[1:, own] = own_sides
        sides[riders[:, 0] + 1, np.searchsorted(variables, riders[:, 1])] = riders[:, 2]
        faces = (sides != 0) | (features.penalties[variables] == 0)
        coefs = np.zeros((len(self.lams) + 1, len(variables)))
        coefs[1:, own] = self.coefs
        lasso = features.options.method == "lasso"
        vectors = (coefs[:-1], coefs[1:]) if lasso else (np.diff(coefs, axis=0),)
        errors = (TOLERANCE + self.centring_errors) * self.sizes
        errors[1:] = np.maximum(errors[1:], errors[:-1])
        stretches = Stretches(variables, faces, sides, vectors, errors)
        for row in sorted(longer_stretches(self.columns, stretches)):
            yield Fault(NOT_SHORTEST, max(row - 1, 0))

    def needless_breakpoints(self) -> Iterator[Fault]:
        """Look for a breakpoint at which the same variables go on, with the same slopes."""
        lams, coefs = self.lams, self.coefs
        if self.problem.features.options.method == "stagewise":
            # A true step that is shorter than a rounding of lambda_max may change no float.
            moving, seen = coefs[:-1] != coefs[1:], -np.diff(lams) > np.spacing(lams[0])
        else:
            moving, seen = (coefs[:-1] != 0) | (coefs[1:] != 0), np.ones(len(lams) - 1, bool)
        moving &= self.problem.features.penalties[self.variables] != 0
        if len(moving) and seen[0] and not moving[0].any():
            yield Fault(NO_BEND, 0)
        same = (moving[:-1] == moving[1:]).all(axis=1) & seen[:-1] & seen[1:]
        for point in np.flatnonzero(same) + 1:
            (high, lam, low), three = lams[point - 1 : point + 2], coefs[point - 1 : point + 2]
            shares = np.array([(lam - low) / (high - low), -1, (high - lam) / (high - low)])
            if (abs(shares @ three) <= TOLERANCE * abs(shares) @ abs(three)).all():
                yield Fault(NO_BEND, int(point))


def shape_fault(problem: Problem, lams: Array, variables: Array, coefs: Array) -> str | None:
    """Return what is wrong with a path regardless of the data, if anything."""
    features = problem.features
    penalised = features.penalties[variables] != 0
    signed = coefs[:, penalised]
    if not (lams[:-1] > lams[1:]).all() or not lams[-1] >= 0:
        return "the breakpoints do not decrease to 0 or above"
    if (signed[0] != 0).any():
        return "a penalised coefficient is nonzero at the first breakpoint"
    if (coefs[:, ~features.system.eligible[variables]] != 0).any():
        return "an excluded variable is nonzero"
    above, below = signed > 0, signed < 0
    if below[:, ~features.system.two_sided[variables][penalised]].any():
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
