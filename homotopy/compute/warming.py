"""`precompile`: fill the cache, by solving small problems that reach every compiled kernel."""

from contextlib import suppress

import numpy as np

from homotopy.arithmetic.normal import fill_tests
from homotopy.compiled import background, runnable
from homotopy.compute.single import compute_path


def precompile() -> None:
    """Compile whatever is not cached, and wait for it.

    Call it while building an image, or before timing anything. It takes a minute or two, once.
    Without it, the first calls are interpreted while a background process compiles.

    >>> precompile()  # doctest: +SKIP
    """
    for engine, use in (background.FLOAT, _use_floats), (background.PRECISE, _use_finer_numbers):
        background.wait_for(engine)
        use()
        background.mark_cached(engine)


def _use_floats() -> None:
    """A wide design with copies and a limit on the active variables, and a truncated normal."""
    X = np.random.default_rng(0).normal(size=(30, 900))
    compute_path(np.hstack([X, X]), X.sum(axis=1), max_active=10, progress=False).coefs  # noqa: B018
    pieces, one = np.array([[-1.0, 1.0]]), np.ones(1)
    runnable(fill_tests, True)(pieces, np.arange(2), one, one, np.empty((1, 2)))


def _use_finer_numbers() -> None:
    """Powers, which float64 cannot tell apart, and then exact arithmetic if it is installed."""
    points = np.linspace(0, 1, 200)
    compute_path(np.vander(points, 16), np.sin(20 * points), progress=False)
    X = np.random.default_rng(0).integers(-99, 100, size=(40, 31))
    with suppress(ImportError):
        compute_path(X[:, 1:], X[:, 0], exact=True, progress=False)
