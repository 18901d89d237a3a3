"""Answers about uniqueness, at one lambda and along a path."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from homotopy.display.document import Document, Facts
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.engine import Knots, Point
from homotopy.problem.labels import Labels
from homotopy.problem.model import Problem
from homotopy.uniqueness.solution_set import SolutionSet, user_coefs
from homotopy.uniqueness.verdicts import verdicts_of

VERDICTS = {True: "unique", False: "one of many", None: "perhaps one of many"}
_ANSWERS = {True: "unique", False: "not unique", None: "undecided"}


@dataclass(frozen=True, repr=False)
class Uniqueness(Shown):
    """Three questions that are easily confused, and the reason for the last answer.

    >>> from homotopy import compute_path
    >>> report = compute_path([[1, 1], [0, 0]], [1, 0]).at(1).uniqueness
    >>> report.fit_is_unique, report.condition_applies, report.is_unique
    (True, False, True)
    """

    fit_is_unique: bool
    condition_applies: bool  # the equicorrelated columns are independent
    is_unique: bool | None
    reason: str

    def _document(self) -> Document:
        rows = [
            ("fit", "unique, as always"),
            ("sufficient condition", "applies" if self.condition_applies else "does not apply"),
            ("coefficients", _ANSWERS[self.is_unique]),
            ("reason", self.reason),
        ]
        title = "unique solution" if self.is_unique else f"{VERDICTS[self.is_unique]} solutions"
        return Document(title, [Facts(rows)])


@dataclass(frozen=True, repr=False)
class Membership(Shown):
    """The variables that are nonzero in every minimiser, in only some, and in none.

    >>> from homotopy import compute_path
    >>> report = compute_path([[1, 1, 0, 0], [0, 0, 2, 0]], [3, 3]).at(1).membership()
    >>> report.always, report.sometimes, report.never
    ((2,), (0, 1), (3,))
    """

    always: tuple[int, ...]
    sometimes: tuple[int, ...]
    never: tuple[int, ...]
    always_names: tuple[str, ...] = field(compare=False)
    sometimes_names: tuple[str, ...] = field(compare=False)
    never_names: tuple[str, ...] = field(compare=False)

    def _document(self) -> Document:
        rows = [
            ("every solution", set_text(self.always_names)),
            ("some solutions", set_text(self.sometimes_names)),
            ("no solution", set_text(self.never_names)),
        ]
        return Document("variables that are nonzero in", [Facts(rows)])


class UniquenessChange(NamedTuple):
    """As lambda falls, uniqueness is "lost" just below `lam`, or "regained" at it.

    >>> from homotopy import compute_path
    >>> compute_path([[1, 1], [0, 0]], [1, 0]).uniqueness_changes
    (UniquenessChange(lam=1.0, kind='lost'),)
    """

    lam: Any
    kind: Literal["lost", "regained"]


def uniqueness_at(
    problem: Problem, point: Point, solutions: SolutionSet, is_unique: bool | None
) -> Uniqueness:
    features, witness = problem.features, solutions.witness
    columns = "equicorrelated" + " and unpenalised" * bool((features.system.bounds == 0).any())
    if witness is not None:
        moved = np.flatnonzero(witness != user_coefs(problem, point)).tolist()
        names = set_text(features.labels.names_of(moved))
        reason = f"the coefficients of {names} can change with the same fit and penalty"
    elif is_unique is None:
        reason = "some columns are so nearly dependent that rounding may hide other solutions"
    elif features.system.ridge.any():
        reason = "the ridge makes the objective strictly convex"
    elif not len(point.variables):
        reason = "no variable is equicorrelated, so every coefficient is 0"
    elif solutions.independent:
        reason = f"the {columns} columns are independent"
    else:
        reason = f"the {columns} columns are dependent, but every trade among them breaks a sign"
    return Uniqueness(True, solutions.independent, is_unique, reason)


def membership_in(labels: Labels, solutions: SolutionSet) -> Membership:
    ranges, unbounded = solutions.ranges
    always = ((ranges[:, 0] > 0) | (ranges[:, 1] < 0)) & ~unbounded
    never = (ranges == 0).all(axis=1) & ~unbounded
    every, some, none = (
        tuple(np.flatnonzero(mask).tolist()) for mask in (always, ~always & ~never, never)
    )
    return Membership(every, some, none, *map(labels.names_of, (every, some, none)))


def uniqueness_changes(
    problem: Problem, knots: Knots, segments: Sequence[Any]
) -> tuple[UniquenessChange, ...]:
    """The lambdas with a unique solution form a closed set, so each change is at one of them."""
    verdicts = segments[0]._verdicts if segments else verdicts_of(problem.features, knots)
    export = problem.features.field.export
    if not verdicts.on_segment(-1):  # unpenalised columns are dependent, whatever lambda is
        return (UniquenessChange(export(math.inf), "lost"),)
    changes = []
    for index, lam in enumerate(knots.lams):
        if not verdicts.at_breakpoint(index):
            continue
        if not verdicts.on_segment(index - 1):
            changes.append(UniquenessChange(export(lam), "regained"))
        if index < len(segments) and not verdicts.on_segment(index):
            changes.append(UniquenessChange(export(lam), "lost"))
    return tuple(changes)
