"""Reduce a Dask array or DataFrame to its moments, where its chunks are and in one pass."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
lazy import dask
lazy from dask import delayed

from homotopy.problem.containers import read_vector
from homotopy.problem.moments import Moments, pooled

_MERGED_AT_ONCE = 8


class _UnevenChunksError(Exception):
    """Chunks of unknown size turned out not to hold the same rows."""


def is_chunked(data: Any) -> bool:
    return hasattr(type(data), "to_delayed")


def reduce_chunks(X: Any, y: Any, weights: Any, folds: int = 1, seed: int = 0) -> list[Moments]:
    """Return the moments of each fold. Each chunk deals its own shuffled rows round them."""
    if y is None:
        raise TypeError("The response is missing. Pass X and y.")
    given = {"X": X, "y": y} | ({} if weights is None else {"sample_weight": weights})
    chunks, lengths = zip(*(_chunks(data, name) for name, data in given.items()), strict=True)
    unknown = [np.isnan(sizes).any() for sizes in lengths]
    if any(unknown) and len(set(map(len, chunks))) == 1:
        try:  # chunks that come from one table pair up, and counting their rows would take a pass
            pairs = ([(chunk, slice(None)) for chunk in row] for row in zip(*chunks, strict=True))
            return _reduce([(f"chunk {i}", pair) for i, pair in enumerate(pairs)], folds, seed)
        except _UnevenChunksError:
            pass
    count = dask.delayed(lambda chunk: chunk.shape[0])
    lengths = dask.compute(
        *([*map(count, c)] if u else s for c, s, u in zip(chunks, lengths, unknown, strict=True))
    )
    for name, sizes in zip(given, lengths, strict=True):
        if sum(sizes) != sum(lengths[0]):
            raise ValueError(
                f"X has {sum(lengths[0])} rows but {name} has {sum(sizes)}. They must have the "
                "same number, in the same order."
            )
    return _reduce(list(_aligned(chunks, lengths)), folds, seed)


def _chunks(data: Any, name: str) -> tuple[list[Any], Any]:
    """Return chunks of whole rows, and their lengths, which are NaN where unknown.

    Optimising each argument's graph alone would compute twice what they share.
    """
    if not is_chunked(data):
        rows = data if hasattr(data, "iloc") else read_vector(data, name).values
        return [rows], [len(rows)]
    if hasattr(data, "divisions"):
        return data.to_delayed(optimize_graph=False), [np.nan] * data.npartitions
    if data.ndim == 0:
        raise ValueError(f"{name} must have a row for each observation, not a single number.")
    data = data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    return list(data.to_delayed(optimize_graph=False).flat), data.chunks[0]


def _aligned(chunks: Any, lengths: Any) -> Iterator[tuple[str, list[Any]]]:
    """Cut wherever any argument has a new chunk, so that nothing has to be joined."""
    starts = [np.cumsum([0, *sizes]) for sizes in lengths]
    cuts = np.unique(np.concatenate(starts)).tolist()
    if len(cuts) == 1:
        raise ValueError("X is empty. Give it rows and columns.")
    for top, bottom in pairwise(cuts):
        pieces = []
        for own, tops in zip(chunks, starts, strict=True):
            place = np.searchsorted(tops, top, "right") - 1
            chunk, rows = own[place], slice(top - tops[place], bottom - tops[place])
            is_remote = hasattr(type(chunk), "__dask_graph__")
            pieces.append((chunk, rows) if is_remote else (_take(chunk, rows), slice(None)))
        yield f"the chunk that starts at row {top}", pieces


def _reduce(stretches: list[tuple[str, list[Any]]], folds: int, seed: int) -> list[Moments]:
    sums = [
        delayed(_moments)(pieces, where, folds, (seed, place))
        for place, (where, pieces) in enumerate(stretches)
    ]
    while len(sums) > 1:
        tops = range(0, len(sums), _MERGED_AT_ONCE)
        sums = [delayed(_merged)(*sums[top : top + _MERGED_AT_ONCE]) for top in tops]
    return list(sums[0].compute())


def _moments(pieces: list[Any], where: str, folds: int, seed: Any) -> list[Moments]:
    X, y, *weights = [_take(chunk, rows) for chunk, rows in pieces]
    if any(other.shape[0] != X.shape[0] for other in (y, *weights)):
        raise _UnevenChunksError
    try:
        return Moments.read(X, y, *weights, folds=folds, seed=seed)
    except (TypeError, ValueError) as error:
        raise type(error)(f"In {where}: {error}") from None


def _merged(*parts: list[Moments]) -> list[Moments]:
    return [pooled(fold) for fold in zip(*parts, strict=True)]


def _take(chunk: Any, rows: slice) -> Any:
    if rows == slice(None):
        return chunk
    return chunk.iloc[rows] if hasattr(chunk, "iloc") else chunk[rows]
