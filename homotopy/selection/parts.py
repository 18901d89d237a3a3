"""Folds that are known only by their sums: a list of `Gram.of`, or a Dask collection dealt out."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from homotopy.arithmetic.kernels import Array
from homotopy.problem.chunks import is_chunked
from homotopy.problem.gram import Gram, chunked_grams, gram_of, moments_of
from homotopy.problem.moments import Moments, pooled
from homotopy.problem.options import Options, require_count
from homotopy.problem.stand_ins import stand_ins
from homotopy.selection.folds import DEFAULT_COUNT, read_seed


@dataclass(frozen=True, eq=False, repr=False)
class Parts(Sequence[tuple[Any, Any]]):
    """(train, test) pairs of `Gram`s. Each part is held out once."""

    whole: Moments
    splits: tuple[tuple[Moments, Moments], ...]

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Parts(self.whole, self.splits[index])
        return tuple(map(gram_of, self.splits[index]))

    def freedom(self, weights: Array) -> int:
        return sum(test.total != 0 for _, test in self.splits) - 1

    def held_out(self, place: int, centre: bool) -> Array:
        """Return rows of X and y with a fold's squared errors, centred as its training rows are."""
        train, test = self.splits[place]
        rows = stand_ins(test, centre=False).rows
        if centre:
            rows[0] = test.about(train).means * test.total**0.5
        return rows

    def __repr__(self) -> str:
        return f"{len(self)} (train, test) pairs of Grams"


def has_parts(X: Any) -> bool:
    items = X if isinstance(X, (list, tuple)) else [X]
    return is_chunked(X) or any(isinstance(item, Gram) for item in items)


def read_parts(
    X: Any, y: Any, cv: Any, groups: Any, seed: Any, options: Options
) -> tuple[Parts, Options]:
    """Return the folds, and the options that are left."""
    is_count = groups is None and isinstance(cv, numbers.Number)
    if isinstance(X, Gram):
        raise ValueError(
            "cross_validate holds rows out, and a Gram has none. Pass X and y, or a list with a "
            "Gram.of for each fold."
        )
    if is_chunked(X):
        if not is_count:
            raise ValueError(
                "With a Dask X, cv must be a number, and there can be no groups. For other folds, "
                "pass a list with a Gram.of for each, or X.compute()."
            )
        require_count("cv", cv, 2)
        X, options = chunked_grams(X, y, options, cv, int(read_seed(seed).integers(2**63)))
    elif y is not None or not (is_count and cv in (DEFAULT_COUNT, len(X))):
        raise TypeError("The Grams in a list are the folds, with their y. Leave out y, cv, groups.")
    parts = [*map(moments_of, X)]
    if sum(part.total != 0 for part in parts) < 2:
        raise ValueError("cross_validate needs two or more folds that have rows with some weight.")
    whole = pooled(parts)
    tests = [part.in_order_of(whole) for part in parts]
    return Parts(whole, tuple(zip(_others(tests, []), tests, strict=True))), options


def _others(parts: list[Moments], outside: list[Moments]) -> Iterator[Moments]:
    """Yield the sum of all but each part. Taking it from the whole would cancel digits."""
    half = len(parts) // 2
    if not half:
        yield pooled(outside)
        return
    yield from _others(parts[:half], [pooled([*outside, *parts[half:]])])
    yield from _others(parts[half:], [pooled([*outside, *parts[:half]])])
