"""Make dependences that hold to rounding error hold in all the digits of a finer arithmetic."""

import numpy as np

from homotopy.arithmetic.elimination import exchange, inverse
from homotopy.arithmetic.kernels import Array


def snap_dependent(columns: Array, tolerance: float) -> Array:
    """Replace each column that is within rounding of a span by its projection on the fewest
    columns that explain it. Columns are decimals, in rows, with norms near 1.
    """
    gram, snapped = columns @ columns.T, columns.copy()
    table, outside = gram.copy(), np.ones(len(gram), bool)
    # The farthest column joins the basis first, which keeps regressions on it small.
    while (distances := table.diagonal().astype(float) * outside).max() > tolerance**2:
        j = int(np.argmax(distances))
        exchange(table, j, j)
        outside[j] = False
    basis = np.flatnonzero(~outside)
    gains = np.sqrt(table[basis, basis].astype(float))
    for j in np.flatnonzero(outside).tolist() if len(basis) else ():
        sizes = abs(table[j, basis].astype(float))
        parents = basis[sizes > tolerance * (1 + sizes.sum()) * gains]
        if 0 < len(parents) < len(basis):
            shares = inverse(gram[np.ix_(parents, parents)]) @ gram[parents, j]
            gap = columns[j] - shares @ columns[parents]
            if float(gap @ gap) <= (tolerance * (1 + sizes.sum())) ** 2:
                snapped[j] -= gap
                continue
        snapped[j] = table[j, basis] @ columns[basis]
    return snapped
