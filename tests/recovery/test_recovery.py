import pickle
from fractions import Fraction
from itertools import pairwise, product
from math import inf, log, sqrt

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import sparse

from homotopy import (
    Gram,
    compute_path,
    irrepresentable,
    noiseless_recovery,
    primal_dual_witness,
    recovery_guarantee,
)
from homotopy.textbook import three_covariates
from tests.oracle import Oracle, reduce_rows, sign
from tests.polytope_oracle import SolutionPolytope
from tests.problems import correlated, degenerate, far_scales, near_columns, random_options

both = pytest.mark.parametrize("exact", [False, True])


def solved(oracle, fitted, right):
    """Return inv(G_AA) right in rationals, or None if G_AA is singular."""
    rows = [[*(oracle.gram[i][j] for j in fitted), b] for i, b in zip(fitted, right, strict=True)]
    return [row[-1] for row in rows] if len(reduce_rows(rows, len(rows))) == len(rows) else None


def gamma_z(oracle, signs):
    """Return Gamma z in rationals, or None if the signs are not those of an identified model."""
    fitted = [j for j in range(oracle.p) if signs[j] or j in oracle.free]
    if any(oracle.factors[j] == inf for j in fitted):
        return None
    shift = solved(oracle, fitted, [oracle.factors[j] * signs[j] for j in fitted])
    if shift is None:
        return None
    pushes = [sum(row[j] * d for j, d in zip(fitted, shift, strict=True)) for row in oracle.gram]
    inactive = [j for j in range(oracle.p) if not signs[j]]
    return [pushes[j] / oracle.factors[j] if j in oracle.penalised else 0 for j in inactive]


def seeded_case(seed, *unwanted):
    """Return a degenerate problem, options with a loss, and a few sparse coefficient vectors."""
    X, y = degenerate(seed, most=5)
    options = {"loss": "sum", **(random_options(seed, X) if seed % 2 else {})}
    options = {name: value for name, value in options.items() if name not in unwanted}
    betas = np.random.default_rng(seed).choice([0, 0, 0, 0, 1, -1, 2, -3], (4, len(X[0])))
    return X, y, options, np.where(options.get("positive", False), abs(betas), betas).tolist()


@both
@pytest.mark.parametrize("seed", range(60))
def test_gamma_z_is_that_of_rational_arithmetic(seed, exact):
    X, y, options, betas = seeded_case(seed)
    oracle = Oracle.of(X, y, **options)
    for signs in np.sign(betas).tolist():
        vector = gamma_z(oracle, signs)
        if vector is None or any(s and not np.any(np.array(X)[:, j]) for j, s in enumerate(signs)):
            with pytest.raises(ValueError, match="full column rank"):
                irrepresentable(X, signs, exact=exact, **options)
            continue
        try:
            report = irrepresentable(X, signs, exact=exact, **options)
        except ValueError:  # a column that centring empties, which only a ridge lets this far
            assert any(oracle.gram[j][j] == options["ridge"] for j in np.flatnonzero(signs))
            continue
        assert_allclose(report.vector.astype(float), np.array(vector, float), atol=1e-12)
        sides = [oracle.sides[j] for j in report.inactive]
        sizes = [max(side * v for side in own) for v, own in zip(vector, sides, strict=True)]
        assert np.sign(float(report.margin)) == sign(1 - max([0, *sizes]))
        assert report.offenders == tuple(np.array(report.inactive)[np.array(sizes) >= 1])
        assert repr(report).startswith("irrepresentable condition")


@pytest.mark.parametrize("number", [float, Fraction])
@pytest.mark.parametrize(
    ("c", "verdict"), [("0.4", "guaranteed"), ("0.5", "inconclusive"), ("0.65", "impossible")]
)
def test_three_covariates_have_gamma_z_twice_their_correlation(c, verdict, number):
    report = irrepresentable(three_covariates(number(c)), [1, 1, 0])
    assert report.value == report.incoherence == 2 * number(c)
    assert (report.verdict, report.holds) == (verdict, verdict == "guaranteed")
    assert report.probability_ceiling == (0.5 if verdict == "impossible" else 1)
    assert irrepresentable(three_covariates(number(c)), [1, -1, 0]).value == 0


def test_a_symbol_gives_formulas():
    c = sympy.Symbol("c", positive=True)
    report = irrepresentable(three_covariates(c), [1, 1, 0])
    assert (report.value, report.margin, report.holds) == (2 * c, 1 - 2 * c, 2 * c < 1)
    assert report.matrix.tolist() == [[c, c]]
    assert "2*c < 1" in repr(report)
    with pytest.raises(ValueError, match="depends on"):
        _ = report.offenders
    r = sympy.Symbol("r")
    report = irrepresentable(Gram([[1, r, r], [r, 1, r], [r, r, 1]]), [1, 1, 0])
    assert report.vector.tolist() == [2 * r / (r + 1)]
    assert report.holds_for() == sympy.Interval.open(sympy.Rational(-1, 3), 1)
    assert irrepresentable([[1, 0, c], [0, 1, c]], [1, -1, 0]).verdict == "guaranteed"


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-9])
@pytest.mark.parametrize(("excess", "margin"), [(-1e-9, 1), (0, 0), (1e-9, -1)])
def test_one_is_told_from_its_neighbours_on_nearly_dependent_columns(gap, excess, margin):
    rotation = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1]]).T
    gap = 2.0 ** round(np.log2(gap))  # so that the entries below are not rounded
    X = rotation @ [[1, 1, 1 + excess], [0, gap, 0], [0, 0, 3]]
    assert np.sign(irrepresentable(X, [1, 1, 0]).margin) == margin
    X = rotation @ [[1, 1, 0], [gap, -gap, gap * (1 + excess)], [0, 0, 0]]
    assert np.sign(irrepresentable(X, [1, -1, 0]).margin) == margin


def test_incoherence_is_the_worst_value_over_all_signs():
    X = correlated(30, 8)[0]
    values = [irrepresentable(X, [*s, 0, 0, 0, 0, 0]).value for s in product([1, -1], repeat=3)]
    assert irrepresentable(X, {"x1": 1, "x2": 1, "x3": 1}).incoherence == pytest.approx(max(values))


def test_gamma_does_not_depend_on_container_or_scale():
    X, signs = correlated(40, 6)[0] + 1, [1, 0, -1, 0, 0, 1]
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = np.linalg.lstsq(scaled[:, [0, 2, 5]], scaled[:, [1, 3, 4]], rcond=None)[0].T
    for design in (X * 1e60, X * 1e-60, sparse.csr_array(X), pd.DataFrame(X, columns=[*"abcdef"])):
        report = irrepresentable(design, signs, fit_intercept=True, standardize=True)
        assert_allclose(report.matrix, expected)
    assert report.inactive_names == ("b", "d", "e")
    assert_allclose(irrepresentable(Gram(np.cov(X.T)), signs, standardize=True).matrix, expected)


@both
def test_dependent_columns_in_the_support_are_named(exact):
    X = [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]]
    with pytest.raises(ValueError, match=r"full column rank: the columns \{x1, x2, x4\}"):
        irrepresentable(X, [1, 1, 1, 1], exact=exact)


@both
@pytest.mark.parametrize("seed", range(36))
def test_lemma_1_and_2_the_witness_decides_what_all_solutions_do(seed, exact):
    X, y, options, betas = seeded_case(seed)
    oracle, path = Oracle.of(X, y, **options), compute_path(X, y, exact=exact, **options)
    if any(oracle.gram[j][j] == options.get("ridge", 0) for j in oracle.free):
        return
    ends = [oracle.breakpoints[0] + 1, *oracle.breakpoints]
    for lam in [lam for high, low in pairwise(ends) for lam in (high, (high + low) / 2)]:
        truth, given = SolutionPolytope(oracle, lam), lam if exact else float(lam)
        patterns = {tuple(map(sign, vertex)) for vertex in truth.vertices}
        for signs in {*patterns, tuple(np.sign(betas[0]).tolist())}:
            empty = any(oracle.gram[j][j] == options.get("ridge", 0) for j in np.flatnonzero(signs))
            if empty or gamma_z(oracle, signs) is None:
                continue
            witness = primal_dual_witness(X, y, signs, given, exact=exact, **options)
            # A solution on independent columns is a vertex.
            assert (witness.verdict != "impossible") == (signs in patterns)
            alone = set(truth.sides) <= set(np.flatnonzero(signs))
            assert witness.succeeds == (signs in patterns and alone)
            parts = (witness.bias + witness.noise).astype(float)
            assert_allclose(witness.certificate.astype(float), parts, atol=1e-12)
            if signs in patterns:
                assert_allclose(parts, path.at(given).certificate.astype(float), atol=1e-9)
            if witness.succeeds:
                assert path.at(given).is_unique
                assert_allclose(witness.coef.astype(float), np.array(truth.coef, float))
            assert witness.verdict in repr(witness)


@pytest.mark.parametrize("seed", range(9))
def test_the_witness_finds_the_path_on_ill_conditioned_data(seed):
    rng = np.random.default_rng(seed)
    polynomial = np.vander(rng.uniform(3, 9, 40), 10), rng.normal(size=40)
    X, y = [polynomial, near_columns(seed, 1e-10), far_scales(seed)][seed % 3]
    path = compute_path(X, y)
    for segment in path.segments:
        lam = (segment.high + segment.low) / 2
        witness = primal_dual_witness(X, y, path.coef(lam), lam, loss="sum")
        assert witness.verdict != "impossible"
        assert_allclose(witness.coef, path.coef(lam), rtol=1e-3)


def test_rounding_in_a_noiseless_response_is_not_noise():
    X = correlated(50, 5, correlation=0)[0]
    witness = primal_dual_witness(X, X[:, :2] @ [0.1, 0.7], [1, 1, 0, 0, 0], 1e-20, loss="sum")
    assert witness.succeeds
    assert not witness.noise.any()


def test_the_noise_term_is_the_projected_noise():
    X, noise = correlated(50, 5)[0], np.random.default_rng(1).normal(size=50)
    y, signs = X[:, :2] @ [2, -1] + noise, [1, -1, 0, 0, 0]
    witness = primal_dual_witness(X, y, signs, 0.3, loss="mean")
    projected = noise - X[:, :2] @ np.linalg.lstsq(X[:, :2], noise, rcond=None)[0]
    assert_allclose(witness.noise[2:], X[:, 2:].T @ projected / (50 * 0.3))
    assert_allclose(witness.bias[2:], irrepresentable(X, signs).vector)
    for arguments in ([signs, 0.3], [None, signs, 0.3]):
        other = primal_dual_witness(Gram(X.T @ X / 50, X.T @ y / 50), *arguments, loss="mean")
        assert_allclose(other.certificate, witness.certificate)


@both
@pytest.mark.parametrize("seed", [*range(48), 149])
def test_proposition_3_the_guaranteed_range_lies_in_the_true_one(seed, exact):
    X, y, options, betas = seeded_case(seed, "ridge")
    oracle = Oracle.of(X, y, **options)
    for beta in betas:
        if gamma_z(oracle, np.sign(beta).tolist()) is None:
            continue
        report = noiseless_recovery(X, beta, exact=exact, **options)
        assert report.verdict in repr(report)
        if report.verdict == "impossible":
            assert report.intervals == []
        if report.verdict == "guaranteed":
            [(low, high)], reach = report.intervals, report.guaranteed[1]
            assert low == 0 < reach <= high * (1 if exact else 1 + 1e-12)
            solution = report.path.at(min(reach / 2, 1))
            assert solution.is_unique
            assert np.sign(solution.coef.astype(float)).tolist() == np.sign(beta).tolist()


def test_the_population_recovers_below_one_when_c_is_small():
    report = noiseless_recovery(three_covariates(Fraction(2, 5)), [1, 1, 0], loss="mean")
    assert report.guaranteed == (0, 1)
    assert report.intervals == [(0, 1)]


@pytest.mark.parametrize("stretch", [0.5, 3])
def test_theorem_4_has_its_stated_constants(stretch):
    n, beta = 400, np.array([3, -4, 0, 0, 0, 0.0])
    X = correlated(n, 6, correlation=0.1)[0]
    X = X / np.linalg.norm(X, axis=0) * sqrt(n) * [1, 2, stretch, 0.5, 0.5, 0.5]
    inverse = np.linalg.inv(X[:, :2].T @ X[:, :2] / n)
    margin = 1 - abs(X[:, 2:].T @ X[:, :2] / n @ inverse @ [1, -1]).max()
    lam = 2 / margin * sqrt(2 * log(2 * 4 / 0.05) / n) * max(stretch, 1)
    c_min = 1 / np.linalg.eigvalsh(inverse)[-1]
    beta_min = lam * abs(inverse @ [1, -1]).max() + 2 * sqrt(2 * log(2 * 2 / 0.05) / (n * c_min))
    reports = [
        (recovery_guarantee(X, beta, 2, 0.05, loss="mean"), 1),
        (recovery_guarantee(X, beta, 2, 0.05, loss="sum"), n),
        (recovery_guarantee(sparse.csc_array(X), beta, 2, 0.05, loss="sum"), n),
        (recovery_guarantee(Gram(X.T @ X / n), beta, 2, 0.05, loss="mean", n=n), 1),
        (recovery_guarantee(Gram(X.T @ X), beta, 2, 0.05, loss="sum", n=n), n),
        (recovery_guarantee(X, beta, 2, 0.05, loss="mean", exact=True), 1),
    ]
    for report, unit in reports:
        found = [report.lam / unit, report.beta_min, report.c_min, report.column_scale]
        assert_allclose(np.array(found, float), [lam, beta_min, c_min, max(stretch, 1)])
        assert (report.verdict, float(report.probability)) == ("guaranteed", 0.9)


@pytest.mark.parametrize("number", [float, Fraction])
def test_the_guarantee_names_the_assumption_that_fails(number):
    def report(c="0.4", n=10_000, **given):
        return recovery_guarantee(
            three_covariates(number(c)), [1, 1, 0], 1, 0.05, loss="mean", n=n, **given
        )

    assert report().holds
    assert report(lam=report().lam).holds
    assert report(lam=0.1).failures == ("lam",)
    assert (report(n=100).failures, report(n=100).verdict) == (("beta_min",), "inconclusive")
    assert (report("0.5").failures, report("0.5").verdict) == (("irrepresentable",), "inconclusive")
    assert "at most 1/2" in repr(report("0.65"))
    assert "at least" in repr(pickle.loads(pickle.dumps(report())))


def test_the_exact_guarantee_keeps_its_logarithm():
    report = recovery_guarantee(
        three_covariates(Fraction(2, 5)), [1, 1, 0], 1, 0.05, loss="mean", n=200
    )
    assert report.lam == sympy.sqrt(sympy.log(40)) / 2


@both
@pytest.mark.parametrize("beta", [[0, 0], [50, 50]])
def test_empty_and_full_supports_have_nothing_to_represent(beta, exact):
    X = [[1, 2], [0, 1]]
    assert irrepresentable(X, beta, exact=exact).value == 0
    assert recovery_guarantee(X, beta, 1, 0.1, loss="sum", exact=exact).holds
    assert noiseless_recovery(X, beta, loss="sum", exact=exact).verdict == "guaranteed"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda X: primal_dual_witness(X, [1, 1], [1, 0], 1), TypeError, "loss"),
        (lambda X: primal_dual_witness(X, [1, 1], [1, 0], loss="sum"), TypeError, "lam is missing"),
        (lambda X: primal_dual_witness(X, [1, 1], [1, 0], 0, loss="sum"), ValueError, "lam must"),
        (lambda X: irrepresentable(X, [1]), ValueError, "signs has 1 entries"),
        (lambda X: irrepresentable(X, [1, 0], method="lar"), ValueError, "method has no meaning"),
        (lambda X: irrepresentable(X, [-1, 0], positive=True), ValueError, "`positive` forbids"),
        (lambda X: recovery_guarantee(X, [1, 0], 1, 1, loss="sum"), ValueError, "delta"),
        (lambda X: recovery_guarantee(X, [1, 0], -1, 0.1, loss="sum"), ValueError, "sigma"),
        (lambda X: recovery_guarantee(Gram(X), [1, 0], 1, 0.1, loss="sum"), TypeError, "Give n"),
        (lambda X: noiseless_recovery(X, [1, np.nan], loss="sum"), ValueError, "beta has a miss"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(np.eye(2))
