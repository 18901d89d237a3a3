"""Null vectors that share no variable do not interact, so they are followed in separate blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine.knots import NullVector

_NO_GROUP = -1


class Block(NamedTuple):
    """A run of segments on which a group of variables has one null space."""

    group: int  # later blocks of the same group differ from this one in few variables
    first: int  # the points that it spans
    last: int
    variables: Array
    vectors: list[NullVector]  # a basis, on the first segment


def blocks(vectors: Sequence[NullVector], last: int) -> Iterator[Block]:
    """Yield the blocks up to a point, those of each group in order.

    Groups merge when a vector links them. One that falls apart is still followed as a whole.
    """
    born, dying = defaultdict(list), defaultdict(list)
    for place, vector in enumerate(vectors):
        if vector.birth < min(vector.death, last):
            born[vector.birth].append(place)
            dying[min(vector.death, last)].append(place)
    count = 1 + np.concatenate([vector.variables for vector in vectors]).max()
    uses, groups = np.zeros(count, int), np.full(count, _NO_GROUP)  # for each variable
    members: dict[int, set[int]] = defaultdict(set)  # the living vectors of each group
    running: dict[int, Block] = {}
    for point in sorted(born.keys() | dying.keys()):
        changed = set()
        for place in born[point]:
            variables = vectors[place].variables
            met = set(groups[variables].tolist()) - {_NO_GROUP}
            group = max(met, key=lambda group: len(members[group]), default=place)
            for other in met - {group}:
                members[group] |= members.pop(other)
                groups[groups == other] = group
            members[group].add(place)
            groups[variables] = group
            uses[variables] += 1
            changed |= met | {group}
        for place in dying[point]:
            variables = vectors[place].variables
            changed.add(group := groups.item(variables[0]))
            members[group].remove(place)
            uses[variables] -= 1
        groups[uses == 0] = _NO_GROUP
        for group in changed:
            variables, old = np.flatnonzero(groups == group), running.get(group)
            kept = old and len(old.vectors) == len(members[group])
            if old and kept and np.array_equal(old.variables, variables):
                continue  # the tracker has only changed its basis
            if old:
                yield running.pop(group)._replace(last=point)
            if len(variables):
                living = [vectors[place] for place in sorted(members[group])]
                running[group] = Block(group, point, last, variables, living)


def connected(vectors: Sequence[NullVector]) -> list[list[NullVector]]:
    """Group null vectors that hold together, by the variables that link them."""
    together = [NullVector(0, 1, *vector[2:]) for vector in vectors]
    return [block.vectors for block in sorted(blocks(together, 1), key=lambda block: block.group)]
