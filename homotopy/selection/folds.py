"""Split the rows into training and held-out sets."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.problem.containers import Table, beside
from homotopy.problem.options import require_count

DEFAULT_COUNT = 10
_FORMS = 'a number of folds, "loo", a splitter such as KFold(5), or (train, test) pairs'


@dataclass(frozen=True, eq=False, repr=False)
class Folds(Sequence[tuple[Array, Array]]):
    """(train, test) pairs of row positions. Training on all other rows takes no memory."""

    rows: int
    splits: tuple[tuple[Array | None, Array], ...]

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Folds(self.rows, self.splits[index])
        train, test = self.splits[index]
        return _others(test, self.rows) if train is None else train.copy(), test.copy()

    def freedom(self, weights: Array) -> Number:
        """Return how many folds with no held-out row in common these are worth, less one.

        If the rows' errors are independent, the expected variance between the folds is this times
        the variance of their mean. For K folds, however often repeated, it is K - 1.
        """
        tests = [test for _, test in self.splits]
        rows, owners = np.concatenate(tests), np.arange(len(tests)).repeat([*map(len, tests)])
        _, pairs, times = np.unique(
            owners * self.rows + rows, return_inverse=True, return_counts=True
        )
        held = np.bincount(rows, minlength=self.rows)
        squares = np.bincount(rows, times[pairs], self.rows).astype(np.int64)
        count = np.count_nonzero(np.bincount(owners[weights[rows] != 0]))
        apart, together = (a.astype(weights.dtype) for a in (count * squares - held**2, held**2))
        return weights @ apart / (weights @ together)

    def __repr__(self) -> str:
        return f"{len(self)} (train, test) pairs of {self.rows} rows"


def read_folds(cv: Any, groups: Any, seed: Any, X: Table, y: Table) -> Folds:
    rows = X.values.shape[0]
    groups = None if groups is None else _read_groups(groups, X if X.index is not None else y)
    if isinstance(cv, numbers.Number) or (isinstance(cv, str) and cv == "loo"):
        return _dealt(cv, groups, seed, rows)
    if isinstance(cv, (str, bytes, type)) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise TypeError(f"cv must be {_FORMS}, not {cv!r}.")
    if hasattr(cv, "split"):
        cv = cv.split(X.values, y.values, *(() if groups is None else (groups,)))
    elif groups is not None:
        raise ValueError("groups has no effect when cv lists the folds itself. Leave one out.")
    splits = tuple(_read_split(pair, place, rows) for place, pair in enumerate(cv))
    if not splits:
        raise ValueError("cv has no folds. A generator can be used only once: pass a list.")
    return Folds(rows, splits)


def read_seed(seed: Any) -> np.random.Generator:
    if not (seed is None or isinstance(seed, np.random.Generator)):
        require_count("seed", seed, 0)
    return np.random.default_rng(seed)


def _read_groups(groups: Any, labelled: Table) -> Array:
    values = np.asarray(groups)
    if values.ndim != 1:
        raise ValueError(f"groups must have one label for each row, not shape {values.shape}.")
    index = groups.index if hasattr(groups, "iloc") else None
    table = beside(Table("groups", values, index), labelled)
    for row, label in enumerate(table.values.tolist()):
        if label is None or type(label).__name__ == "NAType" or label != label:
            raise ValueError(table.refuse((row,), "a missing value", "Give every row a group."))
    return np.asarray(table.values)


def _dealt(cv: Any, groups: Array | None, seed: Any, rows: int) -> Folds:
    """Deal shuffled rows, or whole groups, round the folds."""
    units, unit = np.arange(rows), "rows"
    if groups is not None:
        codes: dict[Any, int] = {}
        units, unit = np.array([codes.setdefault(g, len(codes)) for g in groups.tolist()]), "groups"
    available = int(units.max()) + 1
    count = max(available, 2) if isinstance(cv, str) else cv
    require_count("cv", count, 2)
    if count > available:
        raise ValueError(
            f"cv = {cv!r} needs at least {count} {unit}, but there are {available} "
            f"(n_samples = {rows}). Use fewer folds, or more data."
        )
    if count < available:
        units = read_seed(seed).permutation(available)[units] % count
    order, stops = np.argsort(units, kind="stable"), np.cumsum(np.bincount(units)).tolist()
    return Folds(rows, tuple((None, order[start:stop]) for start, stop in pairwise([0, *stops])))


def _read_split(pair: Any, place: int, rows: int) -> tuple[Array | None, Array]:
    try:
        train, test = pair
    except TypeError, ValueError:
        raise TypeError(
            f"Item {place} of cv is not a (train, test) pair. cv must be {_FORMS}. "
            'For a fold label on each row, pass groups=labels with cv="loo".'
        ) from None
    train = _read_rows(train, f"The training set of fold {place} in cv", rows)
    test = _read_rows(test, f"The test set of fold {place} in cv", rows)
    held = np.bincount(test, minlength=rows)
    for row in train[held[train] > 0][:1]:
        raise ValueError(f"Fold {place} in cv both trains and tests on row {row}. Hold it out.")
    partition = (held + np.bincount(train, minlength=rows) == 1).all()
    return None if partition and (train[1:] > train[:-1]).all() else train, test


def _read_rows(given: Any, what: str, rows: int) -> Array:
    places = np.array(given)
    if places.dtype == bool and places.shape == (rows,):
        places = np.flatnonzero(places)
    if not places.size:
        raise ValueError(f"{what} is empty. Give it at least one row.")
    if places.ndim != 1 or places.dtype.kind not in "iu":
        raise TypeError(f"{what} must be a vector of row positions, or a mask of length {rows}.")
    for row in places[(places < 0) | (places >= rows)][:1]:
        raise ValueError(f"{what} has row {row}, but positions run from 0 to {rows - 1}.")
    return places.astype(np.intp, copy=False)


def _others(test: Array, rows: int) -> Array:
    return np.delete(np.arange(rows), test)
