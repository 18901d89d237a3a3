"""Data as people hold it gives the clean result, or an error that says what to do."""

import re
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from homotopy import Gram, compute_path
from tests.checks import assert_same_path

X = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1], [0, 0, 1], [1, 1, 1]], float)
y = np.array([3, -1, 2, 5, 1], float)
FRAME = pd.DataFrame(X, index=list("vwxyz"), columns=["a", "b", "c"])
SERIES = pd.Series(y, index=FRAME.index)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def changed(array, place, value):
    array = array.astype(object if isinstance(value, (str, type(None))) else type(value))
    array[place] = value
    return array


DESIGNS = {
    "list": X.tolist(),
    "tuples": tuple(map(tuple, X.astype(int).tolist())),
    "decimals": [[Decimal(int(x)) for x in row] for row in X],
    **{kind: X.astype(kind) for kind in ["?", "i1", "u8", "f2", "f4", ">f8", "g", "O"]},
    "fortran": np.asfortranarray(X),
    "strided": np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "read-only": read_only(X),
    "unmasked": np.ma.array(X),
    "frame": FRAME,
    "nullable": FRAME.astype({"a": "Int8", "b": "boolean", "c": "Float32"}),
    "mixed": FRAME.astype({"a": bool, "b": object}),
    "sparse frame": FRAME.astype(pd.SparseDtype(float, 0)),
    "sparse column": FRAME.astype({"a": pd.SparseDtype(int, 0)}),
    **{kind: sparse.csr_array(X).asformat(kind) for kind in ["csr", "csc", "coo", "lil", "dok"]},
    "sparse bool matrix": sparse.csc_matrix(X.astype(bool)),
}
RESPONSES = {
    "list": y.tolist(),
    "column": y[:, None],
    "int8": y.astype("i1"),
    "big-endian": read_only(y.astype(">f4")),
    "series": SERIES.astype("Int64"),
    "frame": SERIES.to_frame(),
    "row of a frame": SERIES.to_frame().T,
}


@pytest.mark.parametrize("design", DESIGNS)
def test_any_container_of_x_gives_the_same_path(design):
    options = {"fit_intercept": True, "standardize": True}
    path, clean = compute_path(DESIGNS[design], y, **options), compute_path(X, y, **options)
    assert_same_path(path, clean, rtol=1e-13)
    assert_allclose(path.predict(DESIGNS[design], 0.1), clean.at(0.1).fit)


@pytest.mark.parametrize("response", RESPONSES)
def test_any_container_of_y_gives_the_same_path(response):
    assert_array_equal(compute_path(FRAME, RESPONSES[response]).coefs, compute_path(X, y).coefs)


def test_small_integers_do_not_overflow():
    assert compute_path(np.full((300, 1), 100, "i1"), np.full(300, 100, "i1")).breakpoints[0] == 3e6


@pytest.mark.parametrize("order", "CF")
def test_inputs_are_neither_changed_nor_relied_on_later(order):
    design, response, weights = X.astype(float, order), y.copy(), np.arange(1.0, 6)
    path = compute_path(design, response, fit_intercept=True, sample_weight=weights)
    expected = compute_path(X, y, fit_intercept=True, sample_weight=weights.copy()).at(0.1)
    assert_array_equal(design, X)
    assert_array_equal(response, y)
    design[:], response[:], weights[:] = 7, 7, 7
    assert_array_equal(path.at(0.1).certificate, expected.certificate)
    assert path.verify().ok


def test_constant_columns_and_responses_are_ordinary():
    padded = np.column_stack([X, np.full(5, 0.1), np.zeros(5)])
    path = compute_path(padded, y, fit_intercept=True, standardize=True)
    assert_allclose(
        path.coefs[:, :3], compute_path(X, y, fit_intercept=True, standardize=True).coefs
    )
    assert not path.coefs[:, 3:].any()
    flat = compute_path(padded, np.full(5, 0.1), fit_intercept=True)
    assert flat.breakpoints.tolist() == [0]
    assert flat.intercepts == pytest.approx([0.1])


def test_one_row_with_an_intercept_leaves_nothing_to_fit():
    path = compute_path([[1, 2]], [5], fit_intercept=True)
    assert (path.breakpoints.tolist(), path.predict([[9, 9]], 0).tolist()) == ([0], [5])


def test_predict_matches_columns_by_label():
    path = compute_path(FRAME, SERIES)
    assert_allclose(path.predict(FRAME[["c", "a", "b"]], 0.5), X @ path.coef(0.5))
    assert_allclose(path.predict(FRAME.iloc[1][::-1], 0.5), X[1] @ path.coef(0.5))
    with pytest.raises(ValueError, match="label 'b'"):
        path.predict(FRAME.rename(columns={"b": "d"}), 0.5)
    with pytest.raises(ValueError, match=r"NaN.*row 1, column 2"):
        path.predict(changed(X, (1, 2), np.nan), 0.5)


def test_integer_labels_other_than_positions_make_integers_ambiguous():
    path = compute_path(FRAME.set_axis([2, 0, 1], axis=1), y)
    with pytest.raises(ValueError, match="ambiguous"):
        path.entry_lambda(0)
    assert path.entry_lambda("2") == compute_path(pd.DataFrame(X), y).entry_lambda(0)


def test_a_labelled_gram_matrix_is_aligned_by_label():
    xtx, xty = FRAME.T @ FRAME, FRAME.T @ SERIES
    path = compute_path(Gram(xtx.iloc[::-1], xty.iloc[[1, 2, 0]]))
    assert_same_path(path, compute_path(X, y))
    assert path.names == ("a", "b", "c")


BAD = [
    (changed(X, (1, 2), np.nan), y, {}, "X has a missing value .* row 1, column 2. Drop"),
    (changed(X, (1, 2), None), y, {}, "X has a missing value .* row 1, column 2"),
    (sparse.csr_array(changed(X, (1, 2), np.inf)), y, {}, "X has an infinite .* row 1, column 2"),
    (X, changed(y, 3, -np.inf), {}, "y has an infinite value .* row 3"),
    (FRAME.astype("Int64").mask(FRAME == 0), y, {}, r"row 0 \('v'\), column 1 \('b'\)"),
    (np.ma.masked_equal(X, 0), y, {}, "X has a masked value at row 0, column 1"),
    (changed(X, (2, 0), 1j), y, {}, "X has a complex value at row 2, column 0"),
    ([[1, "2"], [3, 4]], [1, 2], {}, r"X has text \('2'\) at row 0, column 1"),
    (FRAME.assign(b=list("pqrst")), y, {}, r"text .* column 1 \('b'\).*get_dummies"),
    (FRAME.astype({"c": "category"}), y, {}, "category data in column 'c'"),
    (FRAME.assign(a=pd.Timestamp(0)), y, {}, "datetime.* in column 'a'"),
    ([[1, 2], [3]], [1, 2], {}, "X is ragged: row 1 has 1 entries"),
    (np.zeros((0, 3)), [], {}, "X is empty"),
    (np.zeros((2, 2, 2)), [1, 2], {}, "X must be a matrix"),
    ("data.csv", y, {}, "X must be a matrix .* not a str"),
    (X, y[:4], {}, "X has 5 rows .* y has 4"),
    (X, X, {}, "y must be a vector.*compute_paths"),
    (X, None, {}, "response is missing"),
    (FRAME, SERIES.reset_index(drop=True), {}, "index of y and that of X differ.*to_numpy"),
    (X * 1e200, y, {}, "Column 0 of X .* Rescale"),
    (X, y * 1e-200, {}, "y has values of size .* Rescale"),
    (Gram([[1, 0.5], [0.4, 1]], [1, 1]), None, {}, "xtx is not symmetric.*row 0, column 1"),
    (Gram([[1, 2], [2, 1]], [1, 1]), None, {}, "not positive semidefinite"),
    (Gram([[1e-20, 2e-10], [2e-10, 1]], [0, 0]), None, {}, "not positive semidefinite"),
    (Gram([[1, 1], [1, 1]], [1, 1.000001]), None, {}, "xty is outside the range"),
    (Gram([[1, 0], [0, 0]], [1, 1e-20]), None, {}, "xty is outside the range"),
    (Gram(X, y), None, {}, "xtx must be square"),
    (Gram([[1]], [1]), None, {"fit_intercept": True}, "fit_intercept needs the rows"),
    (X, y, {"standardise": True}, "Unknown option 'standardise'. Did you mean 'standardize'"),
    (X, y, {"loss": "half"}, "loss must be 'sum' or 'mean'"),
    (X, y, {"fit_intercept": "no"}, "fit_intercept must be True or False"),
    (X, y, {"lambda_min": -1}, "lambda_min must not be negative"),
    (X, y, {"lambda_min": np.nan}, "lambda_min is NaN"),
    (X, y, {"max_active": 1.5}, "max_active must be a whole number"),
    (X, y, {"names": ["a"]}, "names has 1 entries but X has 3"),
    (X, y, {"sample_weight": [1, 1, -1, 1, 1]}, "sample_weight has a negative .* row 2"),
    (X, y, {"penalty_factor": {"q": 1}}, "no variable named 'q'"),
]


@pytest.mark.parametrize(("design", "response", "options", "message"), BAD)
def test_bad_input_is_named_and_placed(design, response, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compute_path(design, response, **options)


def test_complex_data_are_to_be_stacked_and_not_cut_to_their_real_part():
    for design in (X * 1j, (X * 1j).tolist(), FRAME.assign(b=1j), sparse.csr_array(X * 1j)):
        with pytest.raises(TypeError, match="stack the real and imaginary parts as rows"):
            compute_path(design, y)


def test_the_hint_for_alpha_gives_both_of_its_meanings():
    with pytest.raises(TypeError, match=r"scikit-learn's alpha.*lambda_min.*glmnet's alpha.*ridge"):
        compute_path(X, y, alpha=0.5)


BAD_COLUMNS = {
    "words": list("pqrst"),
    "levels": pd.Categorical([1, 2, 1, 2, 1]),
    "dates": pd.Timestamp(0),
    "gaps": [1, np.nan, 2, 3, 4],
    "nulls": pd.array([1, None, 2, 3, 4], "Int64"),
    "huge": np.inf,
    "waves": 1j,
}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("bad", [*combinations(BAD_COLUMNS, 2), tuple(BAD_COLUMNS)])
def test_one_error_lists_all_bad_columns_of_a_frame(bad, exact):
    with pytest.raises((ValueError, TypeError), match=f"{len(bad)} columns are bad") as caught:
        compute_path(FRAME.assign(**{name: BAD_COLUMNS[name] for name in bad}), y, exact=exact)
    listed = str(caught.value).partition("are bad")[2]
    assert re.findall(r"'(\w+)'", listed) == list(bad)


def test_exact_mode_reads_each_column_of_a_mixed_frame_in_its_own_type():
    frame = pd.DataFrame({"a": np.float32([0.1, 0.3]), "b": [0.2, 0.7], "c": [0, 2**60 + 1]})
    listed = [[0.1, 0.2, 0], [0.3, 0.7, 2**60 + 1]]
    response = pd.Series([0.1, 2], dtype="Float32")
    path, expected = (
        compute_path(frame, response, exact=True),
        compute_path(listed, [0.1, 2], exact=True),
    )
    assert path.breakpoints.tolist() == expected.breakpoints.tolist()
