"""Make dependences that hold to rounding error hold in all the digits of a finer arithmetic."""

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine.least_norm.face import inverse


def snap_dependent(columns: Array, tolerance: float) -> Array:
    """Replace each column that is within rounding of a span by its projection on the fewest
    columns that explain it. Columns are decimals, in rows, with norms near 1.
    """
    gram, snapped = columns @ columns.T, columns.copy()
    basis = _independent(gram, tolerance)
    if not basis:
        return snapped
    spread = inverse(gram[np.ix_(basis, basis)])
    gains = np.sqrt(spread.diagonal().astype(float))
    for j in sorted(set(range(len(gram))) - set(basis)):
        sizes = abs((spread @ gram[basis, j]).astype(float))
        parents = np.array(basis)[sizes > tolerance * (1 + sizes.sum()) * gains]
        if 0 < len(parents) < len(basis):
            shares = inverse(gram[np.ix_(parents, parents)]) @ gram[parents, j]
            gap = columns[j] - shares @ columns[parents]
            if float(gap @ gap) <= (tolerance * (1 + sizes.sum())) ** 2:
                snapped[j] -= gap
                continue
        snapped[j] = spread @ gram[basis, j] @ columns[basis]
    return snapped


def _independent(gram: Array, tolerance: float) -> list[int]:
    """Choose a basis, farthest column first, which keeps regressions on it small."""
    basis: list[int] = []
    while len(basis) < len(gram):
        j = int(np.argmax(gram.diagonal()))
        if float(gram[j, j]) <= tolerance**2:
            break
        basis.append(j)
        gram = gram - np.outer(gram[j] / gram[j, j], gram[j])
    return basis
