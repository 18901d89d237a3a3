"""The second stage: move the tracker's path to the solution of least norm.

On a segment the solutions are b + N t with the signs of the certificate, where the null vectors N
come from the log. Null vectors that share no variable do not interact, so each connected block is
followed alone, for as long as it lives.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.core.log import OFF, RIDING, TOUCHING
from homotopy.engine.core.rules import Rules
from homotopy.engine.core.state import NONE
from homotopy.engine.knots import Knots, NullVector, Point, bends, interpolate, renumbered
from homotopy.engine.least_norm.face import Bend, Face, Norm, UnresolvedError
from homotopy.engine.rounding.tolerances import DRIFT, LEAST_NORM_NOISES
from homotopy.engine.system import System

_FULL_CHECKS = 8


class Block(NamedTuple):
    first: int  # the points that it spans
    last: int
    vectors: list[NullVector]


class Detour(NamedTuple):
    """The bends of one block inside one segment, with its values there."""

    variables: Array
    stops: list[tuple[Bend, Array]]


def least_norm_path(system: System, knots: Knots, rules: Rules) -> Knots:
    """Return the path of least norm with the tracker's fit, or raise `UnresolvedError`.

    It has the twins of the tracked variables too, and the null vectors, by its own points.
    """
    twins, null_vectors = system.twins, knots.null_vectors
    if null_vectors:
        weights = twins.merged_weights(system.norm_weights) if twins else system.norm_weights
        vectors = renumbered(null_vectors, np.arange(len(knots.lams) + 1))
        tracked = knots._replace(null_vectors=vectors)

        def attempt(noise: float) -> Knots:
            shortest = shorten(tracked, Norm(weights, noise), rules)
            if not system.exact:
                require_same_fit(tracked, shortest, system)
            return shortest

        try:
            knots = attempt(LEAST_NORM_NOISES[0])
        except UnresolvedError:
            knots = attempt(LEAST_NORM_NOISES[1])
    return twins.expand(knots)._replace(null_vectors=knots.null_vectors) if twins else knots


def shorten(knots: Knots, norm: Norm, rules: Rules) -> Knots:
    """Return the path that has the same fit and the least norm."""
    vectors = list(knots.null_vectors)
    if len(knots.lams) == 1:  # give the null vectors a segment to hold on
        twice = Knots.of([knots.point(0)] * 2)._replace(null_vectors=vectors)
        return shorten(twice, norm, rules).head(1)
    if not rules.leaves_at_zero:
        return _shorten_steps(knots, vectors, norm, rules.freezes_on_turning)
    index, coefs = _EntryIndex(knots, vectors), knots.coefs.copy()
    zero, detours = index.ends(), defaultdict(list)
    for block in _blocks(vectors, len(knots.lams) - 1):
        variables, places = index.places(block)
        sides = np.sign(knots.marks[places[:, 0]]).astype(int)
        flips = np.where(sides == 0, 1, sides)
        stops = defaultdict(list)
        with _placing_failure(variables, block):
            face = _face(block, variables, flips, norm, sides != 0)
            for j in np.flatnonzero(zero[places[:, 0]] & (sides != 0)):
                face.pin(int(j))  # a warm start
            shortest, turns = face.follow(knots.coefs[places] * flips[:, None])
        coefs[places] = shortest * flips[:, None]
        for bend, values in turns:
            stops[block.first + bend.segment].append((bend, values * flips))
        # Two blocks meet at a point. What either finds to be zero there is zero.
        zero[places] |= coefs[places] == 0
        for segment, inner in stops.items():
            detours[segment].append(Detour(variables, inner))
    coefs[zero] = 0
    return _drop_straight(_insert(knots._replace(coefs=coefs), detours))


def require_same_fit(before: Knots, after: Knots, system: System) -> None:
    """Check that shortening has moved a float path only along the null space.

    One projection of the fit shows where it may not have, and the worst of those points are checked
    in full, since the projection may catch only a little of a move.
    """

    def totals(knots: Knots, terms: Array) -> Array:
        return np.bincount(knots.owners(), terms, len(knots.lams))

    fingerprints = system.columns.fingerprints()
    old, new = (totals(k, k.coefs * fingerprints[k.variables]) for k in (before, after))
    gaps = abs(new - np.interp(-after.lams, -before.lams, old))
    limits = DRIFT * totals(after, abs(after.coefs))
    seen = limits * abs(fingerprints[before.variables]).max()
    failed, doubtful = ~(gaps <= seen), np.flatnonzero((gaps > seen / 256) & (gaps <= seen))
    for i in doubtful[np.argsort(-gaps[doubtful] / seen[doubtful])[:_FULL_CHECKS]]:
        failed[i] = _correlation_change(system, before, after.point(i)) > 2 * limits[i]
    for lam in after.lams[failed][:1]:
        raise UnresolvedError(NONE, max(np.count_nonzero(before.lams > lam) - 1, 0))


def _correlation_change(system: System, before: Knots, shortest: Point) -> float:
    """Return the most that a correlation differs between a point and a path at its lambda."""
    moved, tracked = np.zeros(system.shape[1]), before.at(shortest.lam)
    moved[shortest.variables] = shortest.coefs
    moved[tracked.variables] -= tracked.coefs
    change = system.columns.combine(moved)
    return float(abs(change if system.is_gram else system.columns.correlate(change)).max())


def _shorten_steps(knots: Knots, vectors: list[NullVector], norm: Norm, signed: bool) -> Knots:
    """LAR and stagewise are defined by their directions, so it is each step that is made short."""
    index, used = _EntryIndex(knots, vectors), knots.used()
    entries = (knots.owners(), np.searchsorted(used, knots.variables))
    coefs = np.zeros((len(knots.lams), len(used)), knots.coefs.dtype)
    coefs[entries] = knots.coefs
    marks = np.zeros(coefs.shape, np.int8)
    marks[entries] = knots.marks
    steps = np.diff(coefs, axis=0, prepend=coefs[:1] * 0)
    changed = np.zeros(len(used), bool)
    unpenalised = [
        v._replace(birth=-1, death=0) for v in vectors if not (v.birth or index.marked(v))
    ]
    for block in _blocks(unpenalised + vectors, len(knots.lams) - 1):
        variables = np.unique(np.concatenate([vector.variables for vector in block.vectors]))
        columns = np.searchsorted(used, variables)
        sides = np.sign(marks[max(block.first, 0), columns]).astype(int) * signed
        flips = np.where(sides == 0, 1, sides)
        with _placing_failure(variables, block):
            face = _face(block, variables, flips, norm, sides != 0)
            for point in range(block.first + 1, block.last + 1):
                step = steps[point, columns] * flips
                shortest, _ = face.follow(np.column_stack([step, step]))
                steps[point, columns] = shortest[:, 1] * flips
        changed[columns] = True
    coefs[:, changed] = _running_sums(steps[:, changed])
    listed = (coefs != 0) | (marks != OFF)
    listed[entries] |= knots.marks == OFF
    starts = np.append(0, np.cumsum(listed.sum(axis=1)))
    variables = used[np.nonzero(listed)[1]].astype(np.int32)
    return Knots(knots.lams, starts, variables, coefs[listed], marks[listed], vectors)


def _running_sums(steps: Array) -> Array:
    sums = np.cumsum(steps, axis=0)
    if sums.dtype == float:
        noise = LEAST_NORM_NOISES[0] * np.cumsum(abs(steps), axis=0)
        sums[abs(sums) <= noise] = 0
    return sums


@contextmanager
def _placing_failure(variables: Array, block: Block) -> Iterator[None]:
    """Say of a failure inside a block at which variable it was, and from which point on."""
    try:
        yield
    except UnresolvedError as error:
        raise UnresolvedError(variables[error.args[0]], max(block.first, 0)) from None


class _EntryIndex:
    """Finds the entries of the variables that null vectors touch."""

    def __init__(self, knots: Knots, vectors: list[NullVector]) -> None:
        touched = np.zeros(knots.variables.max() + 1, bool)
        touched[np.concatenate([vector.variables for vector in vectors])] = True
        entries = np.flatnonzero(touched[knots.variables])
        self.knots, self.stride = knots, len(knots.lams) + 1
        keys = knots.variables[entries].astype(np.int64) * self.stride + knots.owners()[entries]
        order = np.argsort(keys)
        self.keys, self.entries = keys[order], entries[order]

    def places(self, block: Block) -> tuple[Array, Array]:
        """Return a block's variables, and the entry of each at each of its points."""
        variables = np.unique(np.concatenate([vector.variables for vector in block.vectors]))
        firsts = np.searchsorted(self.keys, variables.astype(np.int64) * self.stride + block.first)
        return variables, self.entries[firsts[:, None] + np.arange(block.last - block.first + 1)]

    def marked(self, vector: NullVector) -> bool:
        """Whether the owner of a null vector is penalised."""
        key = int(vector.variables[0]) * self.stride + vector.birth
        return bool(self.knots.marks[self.entries[np.searchsorted(self.keys, key)]] != OFF)

    def ends(self) -> Array:
        """Mark the entries at which a variable reaches the boundary or quits it: they are zero.

        At the first point, none is known to have just arrived unless the path starts from zero.
        """
        first = self.knots.point(0)
        marks = abs(self.knots.marks[self.entries])
        continued = np.append(False, (np.diff(self.keys) == 1) & (marks[:-1] >= RIDING))
        if (first.coefs[first.marks != OFF] != 0).any():
            continued |= self.keys % self.stride == 0
        ends = np.zeros(len(self.knots.marks), bool)
        ends[self.entries] = (marks != OFF) & ~continued
        inner = self.keys % self.stride < len(self.knots.lams) - 1
        ends[self.entries] |= (marks == TOUCHING) & inner
        return ends


def _blocks(vectors: list[NullVector], last: int) -> list[Block]:
    """Split the null vectors into connected blocks, cut wherever a block's vectors change."""
    born, dying = defaultdict(list), defaultdict(list)
    for place, vector in enumerate(vectors):
        if vector.birth < min(vector.death, last):
            born[vector.birth].append(place)
            dying[min(vector.death, last)].append(place)
    supports = [set(vector.variables.tolist()) for vector in vectors]
    homes: dict[int, tuple[int, tuple[int, ...]]] = {}  # variable: (first point, vectors)
    blocks = []
    for point in sorted(born.keys() | dying.keys()):
        changed = set().union(*(supports[place] for place in born[point] + dying[point]))
        survivors = set(born[point])
        for first, places in {homes[j] for j in changed if j in homes}:
            blocks.append(Block(first, point, [vectors[place] for place in places]))
            survivors.update(set(places) - set(dying[point]))
            for j in set().union(*(supports[place] for place in places)):
                del homes[j]
        for places, support in _components(survivors, supports):
            homes.update(dict.fromkeys(support, (point, places)))
    return sorted(blocks, key=lambda block: block.first)


def _components(
    places: set[int], supports: list[set[int]]
) -> Iterator[tuple[tuple[int, ...], set[int]]]:
    while places:
        group = {min(places)}
        support = set(supports[min(places)])
        while near := {place for place in places - group if supports[place] & support}:
            group |= near
            support.update(*(supports[place] for place in near))
        places = places - group
        yield tuple(sorted(group)), support


def _face(block: Block, variables: Array, flips: Array, norm: Norm, signed: Array) -> Face:
    """Set a block up in coordinates where each signed variable is nonnegative."""
    basis = np.zeros((len(variables), len(block.vectors)), block.vectors[0].entries.dtype)
    owners = np.searchsorted(variables, [vector.variables[0] for vector in block.vectors])
    for column, vector in enumerate(block.vectors):
        basis[np.searchsorted(variables, vector.variables), column] = vector.entries
    weights = norm.weights[variables]
    # Multiplying by weight / weight lifts the plain ints among exact entries into the field.
    flips = flips * (weights / weights)
    return Face(basis * np.outer(flips, flips[owners]), owners, Norm(weights, norm.noise), signed)


def _insert(knots: Knots, detours: dict[int, list[Detour]]) -> Knots:
    if not detours:
        return knots
    points: list[Point] = []
    places = []
    for segment in range(len(knots.lams)):
        places.append(len(points))
        points.append(knots.point(segment))
        if segment in detours:
            points += _inner_points(knots, segment, detours[segment])
    vectors = renumbered(knots.null_vectors, np.array([*places, len(points)]))
    return Knots.of(points)._replace(null_vectors=vectors)


def _inner_points(knots: Knots, segment: int, detours: list[Detour]) -> Iterator[Point]:
    """Yield a point for each bend. Bends of different blocks within rounding are one."""
    top, bottom = knots.ends(segment)
    bends = sorted((bend for detour in detours for bend, _ in detour.stops), key=lambda b: -b.share)
    clusters = [[bends[0]]]
    for above, bend in pairwise(bends):
        if above.share - bend.share > above.blur + bend.blur:
            clusters.append([])
        clusters[-1].append(bend)
    for cluster in clusters:
        bend = min(cluster, key=lambda bend: bend.blur)
        # On a steep segment, going by the rounded lambda would put the blocks out of step.
        lam = top.lam * bend.share + bottom.lam * bend.rest
        point = top._replace(lam=lam, coefs=top.coefs * bend.share + bottom.coefs * bend.rest)
        for variables, stops in detours:
            line = [(1, top.coefs[top.find(variables)])]
            line += [(bend.share if stop in cluster else stop.share, at) for stop, at in stops]
            line.append((0, bottom.coefs[bottom.find(variables)]))
            point.coefs[point.find(variables)] = _value_on(line, bend.share)
        yield point


def _value_on(line: list[tuple[Number, Array]], share: Number) -> Array:
    here = [values for at, values in line if at == share]
    if here:
        return np.where(np.all([values != 0 for values in here], axis=0), here[0], 0)
    high, top, low, bottom = next((*a, *b) for a, b in pairwise(line) if b[0] < share)
    return interpolate(high, top, low, bottom, share)


def _drop_straight(knots: Knots) -> Knots:
    kept = bends(knots)
    return knots if kept.all() else knots.select(kept)
