"""A quick sample of `simulation`. A valid method fails each check for one seed in a thousand."""

import pytest
from scipy import stats

from tests.inference import simulation
from tests.inference.simulation import EFFECTS, FDR, LEVEL, SHAPES, uniformity

RARE = 1e-3
pytestmark = pytest.mark.parametrize("kind", SHAPES)


def at_level(covers):
    return stats.binomtest(int(covers.sum()), len(covers), LEVEL).pvalue > RARE


@pytest.mark.parametrize("condition", ["support", "signs"])
def test_without_effects_p_values_are_uniform_and_only_naive_intervals_fail(kind, condition):
    covers, naive, p_values = simulation.coverage(
        kind, 100, 12, effects=0 * EFFECTS, condition=condition
    )
    assert uniformity(p_values) > RARE and at_level(covers) and not at_level(naive)


def test_intervals_cover_effects_also_with_an_estimated_sigma(kind):
    assert at_level(simulation.coverage(kind, 80, 14, known=False)[0])


def test_intervals_cover_after_cross_validation(kind):
    assert at_level(simulation.coverage(kind, 30, "cv")[0])


def test_null_entries_are_uniform_and_forward_stop_holds_its_rate(kind):
    shares, nulls = simulation.entries(kind, 100)
    assert len(nulls) > 50 and uniformity(nulls) > RARE and 0 < shares.mean() < FDR


def test_conformal_sets_cover_without_a_true_model(kind):
    assert at_level(simulation.conformal(kind, 80))


def test_stability_finds_effects_and_keeps_within_its_bound(kind):
    false, bounds, true = simulation.stability(kind, 10, pairs=10)
    assert false.mean() < bounds.mean() < 2 and true.mean() > 0.5
