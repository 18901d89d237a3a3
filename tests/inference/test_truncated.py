"""The truncated normal law, against 400 digits."""

import mpmath
import numpy as np
import pytest
from scipy.special import erfcx

from homotopy.arithmetic.normal import mills_ratio
from homotopy.inference import truncated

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


@pytest.fixture(params=[False, True], ids=["interpreted", "compiled"])
def law(request, monkeypatch):
    monkeypatch.setattr(truncated, "worth_compiling", lambda _: request.param)
    owners = np.repeat(range(len(REGIONS)), [*map(len, REGIONS)])
    return lambda score: truncated.Truncated(
        np.concatenate(REGIONS), owners, [score] * len(REGIONS)
    )


def upper_tail(region, score):
    def mass(low, high):
        low, high = ((mpmath.mpf(end) + score) / mpmath.sqrt(2) for end in (low, high))
        low, high = (-high, -low) if high < 0 else (low, high)
        return mpmath.erfc(low) - mpmath.erfc(high)

    with mpmath.workdps(400):
        above = sum(mass(max(low, 0), high) for low, high in region if high > 0)
        return float(above / sum(mass(*piece) for piece in region))


@pytest.mark.parametrize("score", [-35, -2, 0, 1e-3, 9, 35, 1e4])
def test_tails_keep_their_relative_accuracy(law, score):
    expected = [upper_tail(region, score) for region in REGIONS]
    found = law(score).upper_tails()
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-305)


@pytest.mark.parametrize("level", [0.01, 0.9, 1 - 1e-9])
def test_limits_are_finite_and_leave_equal_tails_however_near_the_edge(law, level):
    _, limits = law(0).tests(level)
    for region, (low, high) in zip(REGIONS, limits, strict=True):
        mirrored = -np.array(region)[:, ::-1]
        for side, score in (region, -low), (mirrored, high):
            less, more = (upper_tail(side, score + s * 1e-8 * abs(score)) for s in (1, -1))
            assert less < (1 - level) / 2 < more


def test_mills_ratio_has_its_digits_on_both_sides_of_the_change_of_formula():
    places = np.r_[np.linspace(0, 40, 801), np.geomspace(40, 1e100, 50)]
    expected = erfcx(places / 2**0.5) * (np.pi / 2) ** 0.5
    assert [*map(mills_ratio, places)] == pytest.approx(expected, rel=2e-13, abs=0)
