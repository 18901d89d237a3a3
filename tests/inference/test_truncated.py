"""The truncated normal law, against 400 digits."""

import mpmath
import numpy as np
import pytest

from homotopy.inference.truncated import Truncated

INF = np.inf
REGIONS = [
    [[-INF, INF]],
    [[-1, INF]],
    [[-1e-9, 3]],
    [[-2, 1e-12]],
    [[-1e-10, 3e-10]],
    [[-INF, -60], [-0.01, 0.5], [7, 7 + 1e-7], [300, INF]],
    [[-1e-5, 1e-5], [1e4, INF]],
    [[-1e6, -1e5], [-30, 1e-3]],
]


def upper_tail(region, score):
    def mass(low, high):
        low, high = ((mpmath.mpf(end) + score) / mpmath.sqrt(2) for end in (low, high))
        low, high = (-high, -low) if high < 0 else (low, high)
        return mpmath.erfc(low) - mpmath.erfc(high)

    with mpmath.workdps(400):
        above = sum(mass(max(low, 0), high) for low, high in region if high > 0)
        return float(above / sum(mass(*piece) for piece in region))


@pytest.mark.parametrize("score", [-35, -2, 0, 1e-3, 9, 35, 1e4])
def test_tails_keep_their_relative_accuracy(score):
    law = Truncated([np.array(region, float) for region in REGIONS])
    expected = [upper_tail(region, score) for region in REGIONS]
    found = law.upper_tails(np.full(len(REGIONS), float(score)))
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-305)


@pytest.mark.parametrize("level", [0.01, 0.9, 1 - 1e-9])
def test_limits_are_finite_and_leave_equal_tails_however_near_the_edge(level):
    limits = Truncated([np.array(region, float) for region in REGIONS]).limits(level)
    for region, (low, high) in zip(REGIONS, limits, strict=True):
        mirrored = -np.array(region)[:, ::-1]
        for side, score in (region, -low), (mirrored, high):
            less, more = (upper_tail(side, score + s * 1e-8 * abs(score)) for s in (1, -1))
            assert less < (1 - level) / 2 < more
