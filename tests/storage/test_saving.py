"""Saved estimators and paths without data: what they hold, and what they can still do."""

import copy
import io
import pathlib
import pickle
from fractions import Fraction

import joblib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, RepeatedKFold, ShuffleSplit

from homotopy import Gram, Path, Segment, Solution, compute_path, cross_validate, estimation_errors
from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC
from tests.problems import correlated, degenerate, random_options

ROWS = 203
X, y = correlated(ROWS, 4)
FRAME, WEIGHTS = pd.DataFrame(X, columns=list("abcd")), np.linspace(0.5, 2, ROWS)
LISTED = list(KFold(4).split(X))
MODELS = {
    "lasso": HomotopyLasso(np.float64(0.1), alpha_min=0, standardize=True, ridge=Fraction(1, 4)),
    "empty": HomotopyLasso(100),
    "criterion": HomotopyLassoIC("bic", penalty_factor=pd.Series({"d": 0, "a": np.inf})),
    "lar": HomotopyLassoIC(method="lar"),
    "count": HomotopyLassoCV(rule="1se", random_state=np.random.RandomState(1)),
    "generator": HomotopyLassoCV(random_state=np.random.default_rng(1)),
    "repeated": HomotopyLassoCV(cv=RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)),
    "shuffled": HomotopyLassoCV(cv=ShuffleSplit(3, random_state=0)),
    "loo": HomotopyLassoCV(cv="loo"),
    "listed": HomotopyLassoCV(cv=LISTED),
    "one fold": HomotopyLassoCV(cv=LISTED[:1]),
    "one row": HomotopyLassoCV(cv=[(np.arange(1, ROWS), [0])]),
    "predefined": HomotopyLassoCV(cv=PredefinedSplit(np.arange(ROWS) % 3)),
    "earlier folds": HomotopyLassoCV(cv=cross_validate(X, y, 3).folds),
}
ABSENT = "needs the data"
DERIVED = ("alphas_", "coef_path_", "active_", "n_iter_")


class OnlyPublicNames(pickle.Unpickler):
    def find_class(self, module, name):
        arrays = {"ndarray", "dtype", "_reconstruct", "_frombuffer"}
        assert module == "homotopy.estimators" or (module.startswith("numpy") and name in arrays)
        return super().find_class(module, name)


def reloaded(model):
    return OnlyPublicNames(io.BytesIO(pickle.dumps(model))).load()


def leaves(value):
    if type(value) in (dict, list, tuple):
        assert len(value) < 30
        items = [*value, *value.values()] if type(value) is dict else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


@pytest.fixture(params=MODELS, scope="module")
def model(request):
    return clone(MODELS[request.param]).fit(FRAME, y, WEIGHTS)


def test_a_saved_estimator_is_plain_and_has_nothing_for_each_row(model):
    state = model.__getstate__()
    assert state["format"] == 1
    for leaf in leaves(state):
        assert type(leaf) in (type(None), bool, int, float, str, np.ndarray)
        if type(leaf) is np.ndarray:
            assert leaf.dtype.kind in "bifu"
            assert leaf.size < 30 or leaf.shape == (624,)  # the Mersenne Twister's state
    saved = pickle.dumps(model)
    assert not any(value.tobytes() in saved for value in [*X.flat, *y, *WEIGHTS[1:-1]])


def test_a_loaded_estimator_predicts_and_prints_as_before(model, tmp_path):
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for loaded in (reloaded(model), reloaded(reloaded(model)), mapped, reloaded(mapped)):
        assert vars(loaded).keys() == vars(model).keys()
        assert_array_equal(loaded.predict(FRAME), model.predict(FRAME))
        assert_array_equal(loaded.path_.coefs, model.path_.coefs)
        assert_array_equal(loaded.path_.intercepts, model.path_.intercepts)
        assert_array_equal(loaded.solution_.coef, model.coef_)
        for name in vars(model):
            assert not name.endswith("_") or str(getattr(loaded, name)) == str(getattr(model, name))


@pytest.mark.parametrize("name", ["count", "repeated", "shuffled", "listed"])
def test_the_whole_error_curve_is_saved(name):
    model = clone(MODELS[name]).fit(X, y, WEIGHTS)
    before, after, lams = model.cv_, reloaded(model).cv_, np.linspace(0, 3, 50)
    assert_allclose(after.to_frame(lams), before.to_frame(lams), rtol=1e-12)
    assert_array_equal(after.fold_errors(lams), before.fold_errors(lams))
    assert len(after.folds) == len(before.folds) and after.plot(Figure().subplots()).lines
    with pytest.raises(ValueError, match=ABSENT):
        list(after.folds)


@pytest.mark.parametrize("cv", ["loo", 3])
def test_folds_of_single_rows_are_saved_only_as_their_mean(cv):
    weights = WEIGHTS if cv == "loo" else np.arange(ROWS) < 5
    model = HomotopyLassoCV(cv=cv).fit(X, y, weights)
    before, after = model.cv_, reloaded(model).cv_
    assert_array_equal(after.to_frame(), before.to_frame(after.breakpoints))
    for ask in (lambda: after.fold_errors(0), lambda: after.error(0.123)):
        with pytest.raises(ValueError, match=ABSENT):
            ask()


@pytest.mark.parametrize("name", ["criterion", "count", "generator", "repeated", "shuffled"])
def test_a_loaded_estimator_refits_as_the_original_does(name):
    model = clone(MODELS[name]).fit(FRAME, y)
    loaded = clone(reloaded(model))
    assert_array_equal(loaded.fit(FRAME, y).coef_, model.fit(FRAME, y).coef_)


@pytest.mark.parametrize("name", ["listed", "predefined", "earlier folds"])
def test_folds_that_list_rows_are_kept_only_until_the_fit(name):
    model = pickle.loads(pickle.dumps(MODELS[name])).fit(X, y)
    assert model.alpha_ == clone(MODELS[name]).fit(X, y).alpha_
    with pytest.raises(TypeError, match="set cv again"):
        reloaded(model).fit(X, y)


@pytest.mark.parametrize(
    "labels",
    [[3, 1, 0, 2], pd.date_range("2020", periods=4), pd.MultiIndex.from_product([["a", "b"]] * 2)],
)
def test_labels_of_any_type_still_match_after_loading(labels):
    frame = pd.DataFrame(X, columns=labels)
    model = HomotopyLasso(0.01, penalty_factor=pd.Series([0, 1, 2, 3], labels)).fit(frame, y)
    assert_allclose(reloaded(model).predict(frame.iloc[:, ::-1]), model.predict(frame))
    assert_array_equal(reloaded(model).fit(frame, y).coef_, model.coef_)


@pytest.mark.parametrize(
    "positive",
    [
        *([False, True, False, True], ["d", "b"], {"b", "d"}, FRAME.columns[1::2], range(1, 4, 2)),
        *(pd.Series([True, False, True, False], list("dcba")), pd.Series(["b", "d"])),
        *({"b": np.True_, "d": 1, "a": False}, pd.array([False, True] * 2)),
    ],
)
def test_positive_is_saved_as_plain_values_with_the_same_meaning(positive):
    response = X @ [-1, -2, -3, -4]
    model = HomotopyLasso(0, positive=positive).fit(FRAME, response)
    assert np.flatnonzero(model.coef_ == 0).tolist() == [1, 3]
    assert all(type(leaf) in (bool, str) for leaf in leaves(reloaded(model).positive))
    assert_array_equal(clone(reloaded(model)).fit(FRAME, response).coef_, model.coef_)


@pytest.mark.parametrize("labels", [None, pd.date_range("2020", periods=4)])
def test_positive_is_saved_for_columns_without_text_labels(labels):
    rows, positive = (
        (X, {1, 3}) if labels is None else (pd.DataFrame(X, None, labels), [*labels[1::2]])
    )
    model = reloaded(HomotopyLasso(0, positive=positive).fit(rows, y))
    assert np.flatnonzero(model.fit(rows, X @ [-1, -2, -3, -4]).coef_ == 0).tolist() == [1, 3]


def test_a_splitter_does_not_silently_lose_its_request():
    with config_context(enable_metadata_routing=True):
        model = HomotopyLassoCV(cv=GroupKFold(3).set_split_request(groups="site"))
        model = pickle.loads(pickle.dumps(model)).fit(X, y, site=np.arange(ROWS) % 3)
        with pytest.raises(TypeError, match="set cv again"):
            reloaded(model).fit(X, y)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_keeps_its_data(duplicate):
    model = HomotopyLasso(0.1).fit(X, y)
    assert_array_equal(duplicate(model).solution_.residual, model.solution_.residual)


def test_unknown_keys_are_ignored_and_other_formats_refused():
    model, loaded = HomotopyLasso(0.1).fit(X, y), HomotopyLasso.__new__(HomotopyLasso)
    state = model.__getstate__()
    state["later"] = state["path"]["later"] = state["path"]["options"]["later"] = 1
    del state["attributes"]["positive"]
    loaded.__setstate__(state)
    assert loaded.get_params() == model.get_params() and loaded.path_.events == model.path_.events
    with pytest.raises(ValueError, match=r"saved in format 3.*Upgrade"):
        loaded.__setstate__({"format": 3})
    with pytest.raises(ValueError, match=r"saved by homotopy 0\.1"):
        loaded.__setstate__(vars(model))


def test_the_sample_of_format_1_opens():
    """Never write this file again: it stands for those that users have saved."""
    lasso, criterion, folded, single = opened("format_1.pickle")
    # All four were fitted to these rows.
    rows = pd.DataFrame({"a": [0, 2] * 4, "b": [0, 0, 2, 2] * 2, "twin": [0, 2] * 4})
    response = np.array([1, 7, 3, 9, 2, 6, 4, 8])
    assert_allclose(lasso.path_.breakpoints, [2.5, 1, 0])
    assert_allclose(lasso.path_.coefs, [[0, 0, 0], [0.75, 0, 0.75], [1.25, 1, 1.25]])
    assert_allclose(lasso.predict(rows), [2.5, 6.5, 3.5, 7.5] * 2)
    assert_allclose(lasso.path_.predict(rows, 0), [1.5, 6.5, 3.5, 8.5] * 2)
    assert [event.kind for event in lasso.path_.events] == ["tie", "join", "join"]
    assert lasso.solution_.support_names == ("a", "b", "twin") and not lasso.solution_.is_unique
    assert lasso.path_.segments[0].equicorrelation == (0, 2)
    assert_allclose(criterion.criterion_, clone(criterion).fit(rows, response).criterion_)
    # Leaving one out, every fold errs by 0.8 at lambda = 0. The spread there is rounding noise, and
    # the sample's lam_1se comes from the root of that noise.
    assert (folded.cv_.lam_1se, single.cv_.lam_1se) == (0, 7.526223059396236e-09)
    assert folded.cv_.breakpoints.tolist() == [3, 2, 1, 0]
    assert single.cv_.breakpoints.tolist() == [2.5, 1, single.cv_.lam_1se, 0]
    for model, lams, errors, spreads in (
        (folded, [3, 2, 1, 0], [7.5, 6, 3, 1], [2.5, 4, 2, 0]),
        (single, [2.5, 1, 0], [9.63895975, 3.66722222, 0.64], [2.86358862, 1.45010492, 0]),
    ):
        for result in (model.cv_, clone(model).fit(rows, response).cv_):
            assert_allclose(result.to_frame(lams).T, [errors, spreads], atol=1e-14)
            assert_allclose(result.solution_1se.coef, [1.25, 1, 1.25])


def opened(name):
    with (pathlib.Path(__file__).parent / "samples" / name).open("rb") as file:
        return OnlyPublicNames(file).load()


def test_the_sample_of_format_1_has_scikit_learns_attributes():
    lasso, criterion, folded, _ = opened("format_1.pickle")
    assert lasso.max_active is None and lasso.active_ == [0, 2, 1] and lasso.n_iter_ == 2
    assert_allclose(lasso.alphas_, [2.5, 1, 0.5])
    assert_allclose(lasso.coef_path_.T, [[0, 0, 0], [0.75, 0, 0.75], [1, 0.5, 1]])
    assert len(criterion.alphas_) == len(criterion.criterion_)
    assert folded.cv_alphas_.tolist() == [0, 1, 2, 3]
    assert_allclose(folded.mse_path_.mean(axis=1), [1, 3, 6, 7.5])


def test_the_sample_of_format_2_opens():
    """Never write this file again: it stands for those that users have saved."""
    lasso, criterion, folded = opened("format_2.pickle")
    # All three were fitted to these rows in float32, and to the outputs r and 1 - 2 r.
    rows = np.array([[0, 2] * 4, [0, 0, 2, 2] * 2], np.float32).T
    r = np.array([1, 7, 3, 9, 2, 6, 4, 8])
    assert_equal(lasso.alphas_, [[2.5, 1, 0.5], [5, 2, 0.5]])
    assert_equal(lasso.coef_, [[2, 0.5], [-4.5, -1.5]])
    assert_equal(lasso.predict(rows[:2]), [[2.5, -3], [6.5, -12]])
    assert lasso.predict(rows).dtype == np.float32 and lasso.solution_[1].support == (0, 1)
    outputs = np.column_stack([r, 1 - 2 * r])
    assert_allclose(criterion.criterion_, clone(criterion).fit(rows, outputs).criterion_)
    assert_allclose(folded.mse_path_, clone(folded).fit(rows, outputs).mse_path_)
    assert_allclose(folded.mse_path_[1], 4 * folded.mse_path_[0])


@pytest.mark.parametrize("name", ["lasso", "criterion", "count", "loo"])
@pytest.mark.parametrize("outputs", [y, y[:, None], np.column_stack([y, X[:, 0] - y])], ids=np.ndim)
def test_several_outputs_and_float32_survive_saving(name, outputs):
    rows = FRAME.astype(np.float32)
    model = clone(MODELS[name]).fit(rows, outputs)
    assert model.__getstate__()["format"] == outputs.size // ROWS
    loaded = reloaded(reloaded(model))
    assert_array_equal(loaded.predict(rows), model.predict(rows), strict=True)
    assert_array_equal(loaded.intercept_, model.intercept_, strict=True)
    for name in DERIVED:
        assert_equal(getattr(loaded, name), getattr(model, name))


def test_reading_the_errors_of_single_rows_does_not_get_them_saved():
    model = HomotopyLassoCV(cv="loo").fit(X, y)
    saved = pickle.dumps(model)
    assert model.mse_path_.shape == (len(model.cv_alphas_), ROWS)
    assert pickle.dumps(model) == saved
    with pytest.raises(AttributeError, match="not saved if a fold holds out under 3 rows"):
        _ = reloaded(model).mse_path_


def axes():
    return Figure().subplots()


def questions(path):
    """Return what must work without the data, and what needs them, for every public member."""
    lam = (path.breakpoints[0] + path.breakpoints[-1]) / 2
    signs, rows = [1] + [0] * (len(path.names) - 1), np.eye(len(path.names), dtype=int)
    calls = {
        "coef": (lam,),
        "at": (lam,),
        "entry_lambda": (0,),
        "criterion": ("cp",),
        "select": ("cp",),
        "recovery_intervals": (signs,),
        "false_entries": ([0],),
    }
    places = [path.at(at) for at in (lam, path.breakpoints[0] + 1, *path.breakpoints)]
    for owner in (path, *places, *path.segments):
        calls["predict"] = (rows, lam) if owner is path else (rows,)
        for name in dir(type(owner)):
            if not name.startswith(("_", "plot", "explore")):
                method = callable(getattr(type(owner), name))
                yield owner, name, calls.get(name, ()) if method else None
        yield owner, "__repr__", ()


def answer(owner, name, arguments):
    value = getattr(owner, name)
    return repr(value if arguments is None else value(*arguments))


KEPT = {
    Path: "names complete breakpoints coefs intercepts events segments coef predict at to_frame "
    "entry_lambda false_entries recovery_intervals uniqueness_changes piecewise without_data "
    "resolved_to uncertain_below latex",
    Solution: "lam names coef intercept support equicorrelation support_names is_unique to_frame "
    "equicorrelation_names latex predict",
    Segment: "high low support signs support_names equicorrelation equicorrelation_names is_unique "
    "coef latex",
}


@pytest.mark.parametrize("seed", range(36))
def test_without_data_every_member_answers_as_before_or_says_why_not(seed):
    design, response = degenerate(seed)
    options = random_options(seed, design) | {"exact": seed % 5 == 0, "standardize": seed % 5 == 1}
    path = compute_path(design, response, **options)
    bare = pickle.loads(pickle.dumps(path.without_data()))
    for whole, question in zip(questions(path), questions(bare), strict=True):
        owner, name, _ = question
        if name in [*KEPT[type(owner)].split(), "__repr__"]:
            assert answer(*question) == answer(*whole), name
        else:
            with pytest.raises(ValueError, match=ABSENT):
                answer(*question)


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("data", [(X, y), (sparse.csr_array(X), y), (Gram(X.T @ X, X.T @ y),)])
def test_a_path_without_data_is_small_and_draws_the_same_lines(data, method):
    path = compute_path(*data, standardize=True, method=method)
    bare = path.without_data()
    assert len(pickle.dumps(bare)) < 8 * ROWS + 1000 and repr(bare) == repr(path)
    lines = (
        [line.get_xydata() for line in each.plot(axes(), x="l1").lines] for each in (path, bare)
    )
    assert_equal(*lines)
    needy = (
        lambda: bare.plot_certificate(axes()),
        lambda: bare.at(residual_norm=1),
        lambda: estimation_errors(bare, np.ones(4)),
    )
    for ask in needy:
        with pytest.raises(ValueError, match=ABSENT):
            ask()
