"""Figures are fit for a paper as they come, and stay so when they are adjusted."""

import itertools
import os
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text

import homotopy as hp
from homotopy import textbook
from tests.plots.test_plots import line


def names(ax):
    return {text.get_text() for text in ax.texts}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts] if ax.get_legend() else []


def ticks(ax):
    ax.figure.canvas.draw()
    return {label.get_position()[0]: label.get_text() for label in ax.get_xticklabels()}


def colours(ax):
    return {text.get_text(): text.get_color() for text in ax.texts}


def assert_apart(texts):
    texts[0].figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    frame = texts[0].figure.bbox
    assert all(frame.contains(*box.p0) and frame.contains(*box.p1) for box in boxes)


@pytest.fixture(scope="module")
def data():
    """The last of 20 variables dominates."""
    generator = np.random.default_rng(1)
    X = generator.standard_normal((30, 20))
    return X, X @ np.append(np.linspace(0.1, 1, 19), 40) + generator.standard_normal(30)


@pytest.fixture(scope="module")
def path(data):
    return hp.compute_path(*data)


@pytest.mark.parametrize(
    ("y", "options", "scale"),
    [
        ([3, 2, 1], {}, "linear"),
        ([100, 2, 1], {}, "log"),
        ([100, 2, 1], {"lambda_min": 0.5}, "log"),
        ([100, 2, 1], {"lambda_min": 50}, "linear"),
        ([100, 2, 1], {"lambda_min": 100}, "linear"),
        ([5, 0, 0], {}, "linear"),
        ([0, 0, 0], {}, "linear"),
    ],
)
def test_the_axis_is_logarithmic_only_where_breakpoints_would_crowd(y, options, scale):
    path = hp.compute_path(np.eye(3), y, **options)
    assert path.plot().get_xscale() == path.plot_certificate().get_xscale() == scale
    assert path.plot(x="lambda").get_xscale() == "linear"


@pytest.mark.parametrize("name", ["hiv", "diabetes", "riboflavin", "gasoline"])
def test_real_paths_spread_over_their_axis(name):
    file = Path(os.environ.get("HOMOTOPY_DATA", ""), f"{name}.npz")
    if not file.exists():
        pytest.skip("HOMOTOPY_DATA does not hold this data set")
    path = hp.compute_path(np.load(file)["X"].astype(float), np.load(file)["y"], fit_intercept=True)
    ax = path.plot()
    quartiles = np.quantile(path.breakpoints[:-1], [0.75, 0.25])
    first, last = (ax.transScale + ax.transLimits).transform(np.c_[quartiles, [0, 0]])[:, 0]
    assert 0.15 < first < last < 0.85
    if name != "diabetes":  # a long path's view ends once it has stopped moving
        end = ax.get_xlim()[1]
        assert end > path.breakpoints[-2] / 10
        assert abs(path.coef(end) - path.coef(0)).max() < 0.01 * np.ptp(path.coefs)


def test_the_largest_effects_are_named_whatever_the_support(path):
    largest = {path.names[j] for j in np.argsort(-abs(path.coefs).max(axis=0))[:9]}
    assert largest <= names(path.plot()) == names(path.plot(support=range(20)))
    assert "x20" in names(path.plot(support=range(15)))
    assert {"x1", "x2", "x20"} <= names(path.plot(support=[0, 1]))


@pytest.mark.parametrize("x", ["lambda", "log"])
@pytest.mark.parametrize("limits", [(20, 2), (2, 20), (900, 500)])
def test_names_follow_their_lines_to_the_edge_of_any_view(path, x, limits):
    ax = path.plot(x=x)
    ax.set_xlim(limits)
    ax.figure.set_size_inches(4, 2.5)
    assert_apart([*ax.texts, ax.yaxis.label])
    assert len(ax.texts) == 12
    for text in ax.texts:
        height = path.coef(min(limits))[path.names.index(text.get_text())]
        assert text.xy == pytest.approx((min(limits), height))
        assert (text.get_position()[0] > 1) == (limits[0] > limits[1])


def test_names_keep_apart_however_many_and_from_however_many_paths(data, path):
    ax = path.plot(label=range(20))
    hp.compute_path(*data, method="lar").plot(ax, label=range(20))
    assert len(ax.texts) == 40
    assert_apart(ax.texts)


def test_a_variable_has_one_colour_in_every_figure(data, path):
    X, y = data
    own = colours(path.plot(label=range(20)))
    assert len(set(own.values())) == 20
    for ax in (
        path.plot(x="l1"),
        path.plot(support=[0, 1]),
        path.plot_certificate(),
        hp.compute_path(X, y, max_active=3).plot(),
        hp.compute_path(X, y, method="lar", standardize=True).plot(),
        hp.response_path(X, y, X[:, 0], 30, between=(0, 1)).plot(),
        hp.stability_selection(X, y, max_active=2, pairs=2).plot(),
    ):
        assert colours(ax) and colours(ax).items() <= own.items()
    script = (
        "import homotopy, numpy;"
        "print(homotopy.compute_path(numpy.eye(20)[19:], [1]).plot().texts[0].get_color())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == own["x20"]


@pytest.mark.parametrize(
    ("x", "places"), [("lambda", [9, 0.01]), ("log", [9, 0.01]), ("l1", [0, 3.98])]
)
def test_marks_stand_in_view_at_their_lambdas(x, places):
    path = hp.compute_path(np.eye(2), [3, 1])
    ax = path.plot(x=x, mark={"above": 9, "below": 0.01})
    marks = [line(ax, label).get_xdata()[0] for label in ("above: λ = 9", "below: λ = 0.01")]
    assert marks == pytest.approx(places)
    assert min(ax.get_xlim()) < min(marks) < max(marks) < max(ax.get_xlim())
    assert legend(path.plot(x=x, mark=[2, 0.5])) == ["join", "λ = 2, 0.5"]
    assert legend(path.plot(x=x, mark=[])) == ["join"]


def test_label_names_the_chosen_variables_alone_even_one_that_never_enters():
    path = hp.compute_path(np.eye(3), [3, 1, 0], names=["a", "b", "c"])
    ax = path.plot(label=["b", 2], support=["b"])
    assert names(ax) == {"b", "c"} and "1 unnamed" in legend(ax)
    assert not line(ax, "c").get_ydata().any()
    assert names(path.plot(label="a")) == {"a"} and not names(path.plot(label=[]))


def test_marks_and_labels_that_are_not_on_the_path_are_refused():
    path = hp.compute_path(np.eye(2), [3, 1], lambda_min=2)
    for arguments, message in [
        ({"mark": 1}, "below the end"),
        ({"mark": -1}, "negative"),
        ({"mark": np.inf}, "finite"),
        ({"label": "x9"}, "no variable named"),
    ]:
        with pytest.raises(ValueError, match=message):
            path.plot(**arguments)
    assert not plt.get_fignums()


def test_the_names_of_marks_and_lines_stay_text():
    name = r"_a$\oops{$\$"
    ax = hp.compute_path([[1]], [3], names=[name]).plot(mark={name: 1})
    for text in ax.texts[0], ax.get_legend().texts[-1]:
        shown, is_math = text._preprocess_math(text.get_text())
        assert name in shown and not is_math


@pytest.mark.parametrize("x", ["lambda", "log"])
def test_model_sizes_run_along_the_top_of_cross_validation(data, x):
    result = hp.cross_validate(*data, cv=3)
    ax = result.plot(x=x)
    [top] = ax.child_axes
    assert result.lam_min in ticks(top)
    for limits in ax.get_xlim(), (20, 1):
        ax.set_xlim(limits)
        sizes = ticks(top)
        assert len(sizes) > 3
        assert all(int(n) == np.count_nonzero(result.path.coef(lam)) for lam, n in sizes.items())
        assert_apart(top.get_xticklabels())


def test_exact_paths_have_their_breakpoints_as_ticks():
    path = hp.compute_path(np.eye(2, dtype=int), [4, Fraction(7, 3)], exact=True)
    assert ticks(path.plot()) == ticks(path.plot_certificate()) == {0: "0", 7 / 3: "7/3", 4: "4"}
    assert ticks(path.plot(x="log")) == {7 / 3: "7/3", 4: "4"}
    assert ticks(path.plot(x="l1")) == {0: "0", 5 / 3: "5/3", 19 / 3: "19/3"}
    assert "λ = 1/3" in legend(path.plot(mark=Fraction(1, 3)))
    root = hp.compute_path([[1], [1]], [3, 1], exact=True, standardize=True)
    assert "2√2" in ticks(root.plot()).values()
    assert "2/3" in ticks(hp.response_path([[3]], [0], [1], 2, exact=True).plot()).values()


def test_exact_ticks_give_way_where_they_are_crowded_long_or_out_of_view():
    assert_apart(hp.compute_path(*textbook.worst_case(4)).plot().get_xticklabels())
    long = hp.compute_path([[1]], [Fraction(10**9 + 1, 10**9)], exact=True)
    assert "0.4" in ticks(long.plot()).values()
    ax = hp.compute_path([[1]], [Fraction(7, 3)], exact=True).plot()
    ax.set_xlim(2, 1)
    assert "1.4" in ticks(ax).values()


def test_no_legend_lists_what_is_not_drawn():
    X, noise = np.eye(3), {"sigma": 1, "fit_intercept": False}
    still, moving = hp.compute_path(X[:, :2], [0, 0, 1]), hp.compute_path(X[:, :2], [3, 1, 0])
    assert legend(still.plot(support=[0])) == []
    assert legend(moving.plot(support=[0, 1])) == ["join"]
    assert {"path", "ℓ₁ ball"} <= set(legend(moving.at(1).plot()))
    assert not {"path", "ℓ₁ ball"} & set(legend(still.at(1).plot()))
    assert legend(hp.entry_tests(X, [0.3, 0.2, 0.1], **noise).plot()) == ["join", "could be noise"]
    assert legend(hp.entry_tests(X, [90, 60, 30], **noise).plot()) == ["join", "kept at FDR 10%"]
    assert legend(hp.selective_inference(X, [1, 0, 0], 5, **noise).plot()) == []
    level = hp.cross_validate([[0], [1], [2], [3]], [1, 1, 1, 1], cv=2)
    assert "± one standard error" not in legend(level.plot())
    copies = hp.compute_path([[1, 1]], [1])
    assert legend(copies.plot(copies.plot())) == ["range of all solutions", "join", "tie"]


def test_a_figure_can_be_pickled():
    result = hp.cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv=2, exact=True)
    for ax in result.plot(), result.path.plot():
        assert ticks(pickle.loads(pickle.dumps(ax))) == ticks(ax)
