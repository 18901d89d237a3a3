"""Small problems with known answers. Each function returns the inputs of `compute_path`.

An `Example` unpacks as X and y. Its entries are sympy numbers, so its path is exact; pass
`exact=False` for floats.

>>> from homotopy import compute_path, textbook
>>> example = textbook.identical_columns()
>>> compute_path(*example).at(example.lam).coef
array([5/4, 5/4], dtype=object)
"""

import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy import sympy

from homotopy.arithmetic.kernels import Array
from homotopy.compute import compute_path
from homotopy.problem.gram import Gram
from homotopy.problem.options import require_choice, require_count
from homotopy.problem.prepare import require_exact_extra

__all__ = [
    "Example",
    "dependent_but_unique",
    "dependent_but_unique_exercise",
    "exercise",
    "identical_columns",
    "identical_columns_exercise",
    "rank_deficient",
    "three_covariates",
    "three_covariates_sample",
    "worst_case",
]

LARGEST_WORST_CASE = 30
_FEATURES = ("leave", "tie", "rider", "many solutions", "false entry")
# What makes an exercise tidy.
_MOST_BREAKPOINTS, _LARGEST_RESPONSE, _LARGEST_DENOMINATOR = 6, 20, 6
_DRAWS = 5000  # at a time


@dataclass(frozen=True, eq=False)
class Example:
    """X and y, and the lambda that the example is about, if any. It unpacks as `X, y`.

    >>> X, y = identical_columns()
    >>> X.tolist(), list(y)
    ([[1, 1], [1, 1]], [3, 3])
    """

    X: Any
    y: Any
    lam: int | None = None
    support: tuple[int, ...] | None = None  # the true variables, if the example is about them

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))


def _sympy() -> Any:
    require_exact_extra("This example")
    return sympy


def _exactly(X: Any, y: Any, lam: int | None = None) -> Example:
    matrix = _sympy().ImmutableMatrix
    return Example(matrix(X), matrix(y), lam)


def identical_columns() -> Example:
    """x1 = x2 = (1, 1), y = (3, 3), lambda = 1: any nonnegative pair with sum 5/2 is optimal.

    >>> from homotopy import compute_path
    >>> compute_path(*identical_columns()).at(1).objective
    11/4
    """
    return _exactly([[1, 1], [1, 1]], [3, 3], 1)


def identical_columns_exercise() -> Example:
    """`identical_columns` with y = (2, 2).

    >>> from homotopy import compute_path
    >>> compute_path(*identical_columns_exercise()).at(1).objective
    7/4
    """
    return _exactly([[1, 1], [1, 1]], [2, 2], 1)


def rank_deficient() -> Example:
    """The unit vectors and (1, 1) / sqrt(2), y = (3, 0), lambda = 1: p > n, yet one solution.

    >>> from homotopy import compute_path
    >>> compute_path(*rank_deficient()).at(1).certificate
    array([1, 0, sqrt(2)/2], dtype=object)
    """
    entry = 1 / _sympy().sqrt(2)
    return _exactly([[1, 0, entry], [0, 1, entry]], [3, 0], 1)


def dependent_but_unique() -> Example:
    """x1 = x2 = y = (1, 0), lambda = 1: E is dependent, yet zero is the only solution.

    >>> from homotopy import compute_path
    >>> solution = compute_path(*dependent_but_unique()).at(1)
    >>> solution.support, solution.equicorrelation_names
    ((), ('x1', 'x2'))
    """
    return _exactly([[1, 1], [0, 0]], [1, 0], 1)


def dependent_but_unique_exercise() -> Example:
    """`dependent_but_unique` at lambda = 2, where E is empty.

    >>> from homotopy import compute_path
    >>> example = dependent_but_unique_exercise()
    >>> compute_path(*example).at(example.lam).equicorrelation
    ()
    """
    return replace(dependent_but_unique(), lam=2)


def exercise(has: str, seed: Any = 0) -> Example:
    """Invent a 3 x 3 problem in whole numbers, whose path is short and has whole breakpoints.

    Args:
        has: What happens at the example's `lam`: a "leave", a "tie", a "rider" (a variable stays
            at 0 on the boundary), "many solutions", or a "false entry" (y is made without noise
            from the example's `support`, yet another variable joins first).
        seed: The same seed gives the same problem.

    >>> from homotopy import compute_path
    >>> example = exercise("leave")
    >>> [event.kind for event in compute_path(*example).events if event.lam == example.lam]
    ['leave']
    """
    require_choice("has", has, _FEATURES)
    sympy, generator = _sympy(), np.random.default_rng(seed)
    while True:
        designs = generator.integers(-2, 3, (_DRAWS, 3, 3))
        coefs = generator.integers(-4, 5, (_DRAWS, 3))
        no_empty_row = np.count_nonzero(designs, axis=2).min(axis=1) > 0
        for draw in np.flatnonzero(_promising(has, designs, coefs) & no_empty_row):
            X, y = designs[draw], designs[draw] @ coefs[draw]
            path = compute_path(X, y, exact=True)
            # The whole path scales with y.
            scale = math.lcm(*(lam.q for lam in path.breakpoints))
            lams = [int(lam * scale) for lam in _shown_at(has, path, sympy.Rational(1, scale))]
            if (
                lams
                and len(path.breakpoints) <= _MOST_BREAKPOINTS
                and scale * int(abs(y).max()) <= _LARGEST_RESPONSE
                and all((b * scale).q <= _LARGEST_DENOMINATOR for b in path.coefs.flat)
            ):
                support = tuple(np.flatnonzero(coefs[draw]).tolist())
                example = _exactly(X.tolist(), (y * scale).tolist(), lams[0])
                return replace(example, support=support if has == "false entry" else None)


def _promising(has: str, designs: Array, coefs: Array) -> Array:
    """Mark the draws whose first breakpoint already points to a feature, without any path."""
    xty = np.einsum("dij,dik,dk->dj", designs, designs, coefs)
    # Put the largest correlation first, and make them all positive.
    order, signs = np.argsort(-abs(xty), kind="stable"), np.where(xty < 0, -1, 1)
    x, u, v = np.take_along_axis(designs * signs[:, None], order[:, None], 2).transpose(2, 0, 1)
    first, second, _ = np.take_along_axis(abs(xty), order, 1).T
    leader = np.take_along_axis(coefs * signs, order, 1)[:, 0]
    if has == "many solutions":  # one column is the average of the others
        return np.asarray(
            (x + v == 2 * u).all(axis=1) & (first > second) & np.cross(x, v).any(axis=1)
        )
    tidy = np.isin(abs((np.cross(x, u) * v).sum(axis=1)), (1, 2))  # the determinant
    tied, keeps_pace = first == second, (x * u).sum(axis=1) == (x * x).sum(axis=1)
    signals = {
        "leave": ~tied & (leader < 0),  # it joins with the wrong sign
        "tie": tied & ~keeps_pace,
        "rider": tied & keeps_pace,
        "false entry": ~tied & (leader == 0),
    }
    return np.asarray(tidy & signals[has] & ((coefs != 0).sum(axis=1) >= 2))


def _shown_at(has: str, path: Any, step: Any) -> list[Any]:
    """Return lambdas at which a path has a feature. Within a segment, take a step from its end."""
    if has in ("leave", "tie"):
        found = [event.lam for event in path.events if event.kind == has and event.lam > 0]
        # A leave that is part of a tie would hide what the exercise is about.
        return (
            found
            if has == "tie"
            else [lam for lam in found if lam not in _shown_at("tie", path, step)]
        )
    if has == "false entry":
        return [path.breakpoints[0]]
    wide = [segment for segment in path.segments if segment.low + step < segment.high]
    if has == "rider":
        return [s.low + step for s in wide if s.equicorrelation != s.support]
    return [s.low + step for s in wide if not s.is_unique]


def three_covariates(c: Any) -> Gram:
    """The population in which x3 has correlation c with independent x1 and x2, and y = x1 + x2.

    The irrepresentable condition fails for c > 1/2. `c` is a float, an exact number or a symbol.

    >>> from fractions import Fraction
    >>> from homotopy import compute_path
    >>> compute_path(three_covariates(Fraction(13, 20))).entry_lambda("x3")
    13/10
    """
    if not getattr(c, "free_symbols", None):
        _require_correlation(c)
    return Gram(((1, 0, c), (0, 1, c), (c, c, 1)), (1, 1, 2 * c))


def _require_correlation(c: Any) -> None:
    if not isinstance(c, numbers.Real) and not getattr(c, "is_real", False):
        raise TypeError(f"c must be a real number, not {c!r}.")
    if not 2 * c * c <= (1 + 1e-15 if isinstance(c, float) else 1):
        raise ValueError(f"c is {c}, but x3 has unit variance only if |c| <= 1/sqrt(2).")


def three_covariates_sample(
    c: Any, n: int = 1000, *, sigma: float = 1.0, p: int = 3, seed: Any = 0
) -> Example:
    """n Gaussian rows of `three_covariates`, in floats, with noise of standard deviation sigma.

    Columns beyond the third are independent of all else. With `loss="mean"` the path approaches
    the population's as n grows.

    >>> from homotopy import compute_path
    >>> compute_path(*three_covariates_sample(0.65), loss="mean").events[0].names
    ('x3',)
    """
    _require_correlation(c)
    require_count("n", n, 1)
    require_count("p", p, 3)
    if not 0 <= sigma < math.inf:
        raise ValueError(f"sigma must be finite and not negative, but it is {sigma}.")
    generator, c = np.random.default_rng(seed), float(c)
    X = generator.standard_normal((n, p))
    signal = X[:, 0] + X[:, 1]
    X[:, 2] = c * signal + math.sqrt(max(1 - 2 * c * c, 0)) * X[:, 2]
    return Example(X, signal + float(sigma) * generator.standard_normal(n))


def worst_case(p: int) -> Example:
    """The design of Mairal and Yu (2012), whose path has (3^p + 1) / 2 breakpoints.

    From X = [[1]] and y = (1), each step makes [[X, 2ay], [0, a]] and (y, 1). Here a is the largest
    power of two below the smallest positive breakpoint over 2y'y + 1, so floats hold X exactly.

    >>> from homotopy import compute_path
    >>> len(compute_path(*worst_case(4)).breakpoints)
    41
    """
    require_count("p", p, 1)
    if p > LARGEST_WORST_CASE:
        raise ValueError(f"p must be at most {LARGEST_WORST_CASE}, not {p}.")
    sympy = _sympy()
    X, a = sympy.Matrix([[1]]), sympy.Integer(1)
    for size in range(1, p):
        bound = _last_bend(X) / (2 * size + 1)
        while a >= bound:
            a /= 2
        X = X.row_join(2 * a * sympy.ones(size, 1)).col_join(sympy.Matrix([[0] * size + [a]]))
    return _exactly(X, [1] * p)


def _last_bend(X: Any) -> Any:
    """Return the smallest positive breakpoint for y = (1, ..., 1), with all variables active."""
    sympy = _sympy()
    limit = X.upper_triangular_solve(sympy.ones(X.rows, 1))
    drift = X.upper_triangular_solve(X.T.lower_triangular_solve(limit.applyfunc(sympy.sign)))
    return min(b / d for b, d in zip(limit, drift, strict=True) if b * d > 0)
