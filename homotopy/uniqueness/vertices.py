"""List the vertices of a bounded polyhedron by walking along its edges."""

import numpy as np

from homotopy.arithmetic.elimination import cleaned_sum
from homotopy.arithmetic.kernels import Array
from homotopy.uniqueness.polyhedron import Polyhedron


def list_vertices(polyhedron: Polyhedron, pinned: Array, limit: int) -> list[Array] | None:
    """Return the vertices, or None if they outnumber the limit. `pinned` coordinates are all 0."""
    root = polyhedron.at_vertex()
    _drop_pinned(root, pinned)
    if len(root.nonbasic) >= limit:  # a polytope has more vertices than dimensions
        return None
    vertices, seen = [root.values], {_support(root, root.values)}
    # With one wall more than dimensions it is a simplex, whose first vertex meets all the others.
    walls = np.count_nonzero(root.signed & ~pinned)
    simplex = walls if walls == len(root.nonbasic) + 1 else None
    for vertex in vertices:  # the list grows
        if len(vertices) == simplex:
            break
        here = root.at(vertex)
        here.reach_vertex()
        for edge in _edges(here):
            neighbour = here.end_of(edge)
            if _support(root, neighbour) not in seen:
                seen.add(_support(root, neighbour))
                vertices.append(neighbour)
                if len(vertices) > limit:
                    return None
    return vertices


def _support(polyhedron: Polyhedron, vertex: Array) -> bytes:
    """A vertex is known by its support, which rounding does not change."""
    return np.packbits((vertex != 0) & polyhedron.signed).tobytes()


def _drop_pinned(polyhedron: Polyhedron, pinned: Array) -> None:
    """Leave only the moves that keep pinned coordinates at 0: one for each dimension."""
    for row in np.flatnonzero(pinned[polyhedron.basic]).tolist():
        sizes = abs(polyhedron.rates[row]) * (~pinned[polyhedron.nonbasic]).astype(int)
        if (sizes != 0).any():
            polyhedron.pivot(row, int(np.argmax(sizes)))
    kept = ~pinned[polyhedron.nonbasic]
    polyhedron.nonbasic, polyhedron.rates = polyhedron.nonbasic[kept], polyhedron.rates[:, kept]


def _edges(vertex: Polyhedron) -> list[Array]:
    """Return the edges that leave a vertex, by the double description method.

    The basis gives a cone with one ray for each column. Each basic coordinate at 0 then cuts it.
    """
    rays = [vertex.edge(column) for column in range(len(vertex.nonbasic))]
    walls = vertex.nonbasic.tolist()
    for wall in vertex.basic[(vertex.values[vertex.basic] == 0) & vertex.signed[vertex.basic]]:
        if any(ray[wall] < 0 for ray in rays):
            rays = _cut(np.array(rays), walls, wall)
            walls.append(wall)
    return rays


def _cut(rays: Array, walls: list[int], wall: int) -> list[Array]:
    """Keep the rays on the right side of a wall, and add those that lie in it."""
    lifted = (rays[:, walls] != 0).astype(np.float32)
    kept, outside = list(rays[rays[:, wall] >= 0]), np.flatnonzero(rays[:, wall] < 0)
    for inner in np.flatnonzero(rays[:, wall] > 0):
        # Two rays are neighbours if no third one lies in all the walls that hold both.
        shared = (1 - lifted[outside]) * (1 - lifted[inner])
        for outer in outside[(shared @ lifted.T == 0).sum(axis=1) == 2]:
            kept.append(
                cleaned_sum(rays[inner] / rays[inner, wall], rays[outer] / -rays[outer, wall])
            )
    return kept
