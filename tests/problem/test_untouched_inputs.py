"""No public call changes a byte of its arguments, or needs to be able to."""

import inspect

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import sparse

import homotopy as hp
from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC

RNG = np.random.default_rng(0)
X = RNG.integers(0, 2, (24, 3)).astype(float)
X[:20, 0] = 1  # a mostly full column is centred in another way
Y = X @ [[3, 1], [-2, 1], [0, 2]] + RNG.integers(-1, 2, (24, 2))
VECTORS = {
    "y": Y[:, 0],
    "Y": Y,
    "w": RNG.integers(1, 4, 24).astype(float),
    "b": np.array([3.0, -2, 0]),
    "f": np.array([1.0, 2, 1]),
    "groups": np.arange(24)[::-1] % 4,
    "rows": RNG.permutation(24),
    "lams": np.array([0.1, 2, 1]),
    "xty": X.T @ Y[:, 0],
}


def scrambled(matrix, form, dtype):
    """Store each entry twice and out of order, so that `toarray` gives the matrix."""
    major = matrix.T if form == "csc" else matrix
    rows, columns = (np.repeat(axis, 2) for axis in np.nonzero(major))
    order = np.lexsort((-columns, -rows if form == "coo" else rows))
    rows, columns = rows[order].astype(np.int32), columns[order].astype(np.int32)
    data = (major[rows, columns] / 2).astype(dtype)
    if form == "coo":
        return sparse.coo_array((data, (rows, columns)), matrix.shape)
    starts = np.searchsorted(rows, np.arange(len(major) + 1)).astype(np.int32)
    kind = {"csr": sparse.csr_matrix, "csc": sparse.csc_array}[form]
    return kind((data, columns, starts), matrix.shape)


FORMS = {
    "rows": lambda matrix: matrix.copy(),
    "columns": lambda matrix: matrix.copy("F"),
    "canonical": sparse.csr_array,
    **{form: lambda m, form=form: scrambled(m, form, float) for form in ("csr", "csc", "coo")},
}


def buffers(value):
    if not sparse.issparse(value):
        return [value]
    return [value.data, *(value.coords if value.format == "coo" else (value.indices, value.indptr))]


def fitted(kind):
    return lambda X, y, w, f, **_: kind(penalty_factor=f).fit(X, y, w).predict(X)


def path_of(X, y, w, f, **options):
    return hp.compute_path(X, y, sample_weight=w, penalty_factor=f, fit_intercept=True, **options)


SUM, T = {"loss": "sum"}, sympy.Symbol("t")
CALLS = {
    "compute_path": lambda X, y, w, f, lams, **_: path_of(X, y, w, f).predict(X, lams),
    "exact": lambda X, y, w, f, **_: path_of(X, y, w, f, exact=True).predict(X, 1),
    "refit": lambda X, y, w, f, **_: path_of(X, y, w, f).at(1).refit().predict(X),
    "without_data": lambda X, y, w, f, **_: path_of(X, y, w, f).without_data().predict(X, 1),
    "Gram": lambda xtx, xty, **_: hp.compute_path(hp.Gram(xtx, xty)).coefs,
    "response_path": lambda X, y, w, **_: hp.response_path(X, y, w, 1).coef(2),
    "compute_paths": lambda X, Y, **_: hp.compute_paths(X, Y)[1].coefs,
    "sparse_codes": lambda X, Y, **_: hp.sparse_codes(X, Y, 1).toarray(),
    "sparse responses": lambda X, **_: hp.compute_paths(X, X)[1].coef(1),
    "cross_validate": lambda X, y, w, groups, lams, **_: hp.cross_validate(
        X, y, 2, groups=groups, sample_weight=w
    ).error(lams),
    "listed folds": lambda X, y, rows, **_: hp.cross_validate(X, y, [(rows[:16], rows[16:])]).error(
        1
    ),
    "selective_inference": lambda X, y, w, f, **_: repr(
        hp.selective_inference(X, y, 1, sample_weight=w, penalty_factor=f)
    ),
    "estimate_sigma": lambda X, y, w, **_: hp.estimate_sigma(X, y, sample_weight=w),
    "entry_tests": lambda X, y, w, **_: hp.entry_tests(X, y, sample_weight=w).p_values,
    "conformal_sets": lambda X, y, w, **_: hp.conformal_sets(X, y, X, 1, sample_weight=w).intervals,
    "stability_selection": lambda X, y, w, **_: repr(
        hp.stability_selection(X, y, max_active=1, pairs=2, sample_weight=w)
    ),
    "check_solution": lambda X, y, b, **_: hp.check_solution(X, y, b, 1).certificate,
    "irrepresentable": lambda X, b, **_: hp.irrepresentable(X, b).holds,
    "primal_dual_witness": lambda X, y, b, **_: hp.primal_dual_witness(X, y, b, 1, **SUM).coef,
    "noiseless_recovery": lambda X, b, **_: repr(hp.noiseless_recovery(X, b, **SUM)),
    "recovery_guarantee": lambda X, b, **_: repr(hp.recovery_guarantee(X, b, 0.1, 0.1, **SUM)),
    "recovery_curve": lambda X, b, **_: repr(hp.recovery_curve(X, b, 1, replications=3, **SUM)),
    "recovery_probability": lambda X, b, **_: repr(
        hp.recovery_probability(X, b, 1, 2, replications=3, **SUM)
    ),
    "estimation_errors": lambda X, y, b, **_: repr(hp.estimation_errors(hp.compute_path(X, y), b)),
    "compatibility_constant": lambda X, **_: repr(hp.compatibility_constant(X, [0])),
    "adaptive_lasso": lambda X, y, b, **_: hp.adaptive_lasso(X, y, initial=b, **SUM).coefs,
    "thresholded_lasso": lambda X, y, **_: hp.thresholded_lasso(X, y, 1, 1, **SUM).coef,
    "neighbourhood_selection": lambda X, **_: hp.neighbourhood_selection(X, 1, **SUM).adjacency(),
    "regimes": lambda X, y, **_: len(hp.regimes(X, [T, *y[1:]], T, (0, 1))),
    **{kind.__name__: fitted(kind) for kind in (HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC)},
}


def arguments(form):
    matrices = {"X": FORMS[form](X), "xtx": FORMS[form](X.T @ X)}
    return {name: value.copy() for name, value in VECTORS.items()} | matrices


def assert_same(result, expected):
    if isinstance(expected, str):
        assert result == expected
    else:
        assert_allclose(np.array(result, float), np.array(expected, float), atol=1e-11)


def test_every_public_function_is_tried():
    functions = {name for name in hp.__all__ if inspect.isfunction(getattr(hp, name))}
    assert functions - {"precompile"} <= CALLS.keys()


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("writeable", [False, True])
def test_a_call_leaves_its_arguments_as_they_were(call, form, writeable):
    given = arguments(form)

    def state():
        arrays = (array for value in given.values() for array in buffers(value))
        return [(array.tobytes(), array.flags.writeable) for array in arrays]

    for value in given.values():
        for array in buffers(value):
            array.flags.writeable = writeable
    before = state()
    result = CALLS[call](**given)
    assert state() == before
    assert_same(result, CALLS[call](**arguments("rows")))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_boolean_entry_that_is_stored_twice_is_one(call, form):
    given = arguments("rows")
    assert_same(CALLS[call](**given | {"X": scrambled(X, form, bool)}), CALLS[call](**given))
