"""The second stage: move the tracker's path to the solution of least norm.

On a segment the solutions are b + N t with the signs of the certificate, where the null vectors N
come from the log. Each block of them is followed alone, and the bends of all are then merged.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.core.log import OFF, RIDING, TOUCHING
from homotopy.engine.core.rules import Rules
from homotopy.engine.core.state import NONE
from homotopy.engine.knots import Knots, NullVector, Point, bends, interpolate, renumbered
from homotopy.engine.least_norm.blocks import Block, blocks
from homotopy.engine.least_norm.face import Coordinates, Face
from homotopy.engine.least_norm.following import Bend, UnresolvedError, follow
from homotopy.engine.rounding.tolerances import DRIFT, LEAST_NORM_ERROR, data_tolerance
from homotopy.engine.system import System

_FULL_CHECKS = 8


class Detour(NamedTuple):
    """The bends of one block inside one segment."""

    variables: Array
    bends: list[Bend]


def least_norm_path(system: System, knots: Knots, rules: Rules) -> Knots:
    """Return the path of least norm with the tracker's fit, or raise `UnresolvedError`.

    It has the twins of the tracked variables too, and the null vectors, by its own points.
    """
    twins, null_vectors = system.twins, knots.null_vectors
    if null_vectors:
        weights = twins.merged_weights(system.norm_weights) if twins else system.norm_weights
        end = len(knots.lams)
        vectors = [v._replace(death=end) if v.death > end else v for v in null_vectors]
        tracked = knots._replace(null_vectors=vectors)
        knots = shorten(tracked, weights, LEAST_NORM_ERROR + floor_errors(system), rules)
        if not system.exact:
            knots = _with_free_zeros(knots)
            require_same_fit(tracked, knots, system)
    return twins.expand(knots)._replace(null_vectors=knots.null_vectors) if twins else knots


def floor_errors(system: System) -> Array:
    """A null vector holds only to the rounding of its columns as given. Return that, relatively."""
    rows = system.shape[0]
    return np.asarray(data_tolerance(rows) * rows**0.5 * system.floors)


def _with_free_zeros(knots: Knots) -> Knots:
    """No pin makes exact the zeros that unpenalised coefficients pass on their way."""
    owners, sizes = knots.owners(), abs(knots.coefs)
    noise = data_tolerance(len(sizes) // len(knots.lams)) * np.bincount(owners, sizes)[owners]
    return knots._replace(coefs=np.where((knots.marks == OFF) & (sizes <= noise), 0, knots.coefs))


def shorten(knots: Knots, weights: Array, errors: Array, rules: Rules) -> Knots:
    """Return the path that has the same fit and the least norm."""
    vectors = list(knots.null_vectors)
    if len(knots.lams) == 1:  # give the null vectors a segment to hold on
        twice = Knots.of([knots.point(0)] * 2)._replace(null_vectors=vectors)
        return shorten(twice, weights, errors, rules).head(1)
    faces = _Faces(weights, errors)
    if not rules.leaves_at_zero:
        return _shorten_steps(knots, vectors, faces, rules.freezes_on_turning)
    index, coefs = _EntryIndex(knots, vectors), knots.coefs.copy()
    zero, detours = index.ends(), defaultdict(list)
    for block in blocks(vectors, len(knots.lams) - 1):
        places = index.places(block)
        sides = np.sign(knots.marks[places[:, 0]])
        coefs[places], found = faces.follow(block, sides, knots.coefs[places], joined=True)
        # Two blocks meet at a point. What either finds to be zero there is zero.
        zero[places] |= coefs[places] == 0
        for segment, inner in groupby(found, lambda bend: bend.segment):
            detours[block.first + segment].append(Detour(block.variables, list(inner)))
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
    errors = DRIFT + 4 * floor_errors(system)
    limits = totals(after, abs(after.coefs) * errors[after.variables])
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


def _shorten_steps(knots: Knots, vectors: list[NullVector], faces: _Faces, signed: bool) -> Knots:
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
    for block in blocks(unpenalised + vectors, len(knots.lams) - 1):
        span = slice(block.first + 1, block.last + 1)
        columns = np.searchsorted(used, block.variables)
        sides = np.sign(marks[max(block.first, 0), columns]) * signed
        shortest, _ = faces.follow(block, sides, steps[span, columns].T, joined=False)
        steps[span, columns] = shortest.T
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
        noise = LEAST_NORM_ERROR * np.cumsum(abs(steps), axis=0)
        sums[abs(sums) <= noise] = 0
    return sums


class _Faces:
    """The face of each group, handed on from block to block."""

    def __init__(self, weights: Array, errors: Array) -> None:
        self.weights, self.errors = weights, errors
        self.faces: dict[int, Face] = {}

    def follow(
        self, block: Block, sides: Array, points: Array, joined: bool
    ) -> tuple[Array, list[Bend]]:
        """As `following.follow`, where each variable keeps to its side of zero, if it has one."""
        variables, flips = block.variables, np.where(sides < 0, -1, 1)
        weights, errors = self.weights[variables], self.errors[variables]
        face = self._face(block, Coordinates(variables, flips, sides != 0, weights, errors))
        try:
            shortest, found = follow(face, points * flips[:, None], joined)
        except UnresolvedError as error:
            raise UnresolvedError(variables[error.args[0]], max(block.first, 0)) from None
        return shortest * flips[:, None], [b._replace(values=b.values * flips) for b in found]

    def _face(self, block: Block, coordinates: Coordinates) -> Face:
        face, nullity = self.faces.get(block.group), len(block.vectors)
        if face is not None:
            face.remove(np.isin(face.coordinates.variables, block.variables, invert=True))
            known, first = set(face.coordinates.variables.tolist()), block.first
            new = [v for v in block.vectors if v.birth == first or v.variables.item(0) not in known]
            if new:
                face.extend(coordinates, new)
        # Near its threshold the tracker may change its mind about a dependence, and it decides.
        if face is None or face.rates.shape != (len(block.variables) - nullity, nullity):
            face = self.faces[block.group] = Face(coordinates)
            face.extend(coordinates, block.vectors)
        return face


class _EntryIndex:
    """Finds the entries of the variables that null vectors touch."""

    def __init__(self, knots: Knots, vectors: list[NullVector]) -> None:
        touched = np.zeros(knots.variables.max() + 1, bool)
        touched[np.concatenate([vector.variables for vector in vectors])] = True
        entries = np.flatnonzero(touched[knots.variables])
        # They are in the order of their points, and numpy sorts short integers in linear time.
        variables = knots.variables[entries].astype(np.min_scalar_type(len(touched)))
        order = np.argsort(variables, kind="stable")
        self.knots, self.stride, self.entries = knots, len(knots.lams) + 1, entries[order]
        self.keys = variables[order].astype(np.int64) * self.stride + knots.owners()[self.entries]

    def places(self, block: Block) -> Array:
        """Return the entry of each of a block's variables at each of its points."""
        firsts = np.searchsorted(self.keys, block.variables * self.stride + block.first)
        return np.asarray(self.entries[firsts[:, None] + np.arange(block.last - block.first + 1)])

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
    ordered = sorted((bend for detour in detours for bend in detour.bends), key=lambda b: -b.share)
    clusters = [[ordered[0]]]
    for above, bend in pairwise(ordered):
        if above.share - bend.share > above.error + bend.error:
            clusters.append([])
        clusters[-1].append(bend)
    leaders, moved = [], {}
    for cluster in clusters:
        leaders.append(min(cluster, key=lambda bend: bend.error))
        moved.update({id(bend): leaders[-1].share for bend in cluster})
    shares, rests = np.array([(bend.share, bend.rest) for bend in leaders], top.coefs.dtype).T
    coefs = np.outer(shares, top.coefs) + np.outer(rests, bottom.coefs)
    for variables, own in detours:
        places = top.find(variables)
        inner = [(moved[id(bend)], bend.values) for bend in own]
        line = [(1, top.coefs[places]), *inner, (0, bottom.coefs[places])]
        coefs[:, places] = [_value_on(line, share) for share in shares]
    # On a steep segment, going by the rounded lambda would put the blocks out of step.
    for lam, row in zip(shares * top.lam + rests * bottom.lam, coefs, strict=True):
        yield top._replace(lam=lam, coefs=row)


def _value_on(line: list[tuple[Number, Array]], share: Number) -> Array:
    here = [values for at, values in line if at == share]
    if here:
        return np.where(np.all([values != 0 for values in here], axis=0), here[0], 0)
    high, top, low, bottom = next((*a, *b) for a, b in pairwise(line) if b[0] < share)
    return interpolate(high, top, low, bottom, share)


def _drop_straight(knots: Knots) -> Knots:
    kept = bends(knots)
    return knots if kept.all() else knots.select(kept)
