"""Figures draw the numbers of their results."""

import itertools
import subprocess
import sys

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy

import homotopy as hp
from homotopy import textbook
from homotopy.plots.canvas import FALSE
from tests.explain.test_explain import OPTIONS, small_problems


def line(ax, label):
    [found] = [line for line in ax.lines if line.get_label() == label]
    return found


@pytest.fixture(scope="module")
def sample():
    X, y = textbook.three_covariates_sample(0.65, n=40, p=6)
    return X, y, hp.compute_path(X, y)


@pytest.mark.parametrize("x", ["lambda", "log"])
def test_lines_are_the_coefficients_and_the_certificate(sample, x):
    X, y, path = sample
    coefs, certificate = path.plot(x=x), path.plot_certificate(x=x)
    for j, name in enumerate(path.names):
        lams, values = line(coefs, name).get_data()
        assert values == pytest.approx(path.coef(lams)[:, j])
        lams, values = line(certificate, name).get_data()
        assert values == pytest.approx((y - path.coef(lams) @ X.T) @ X[:, j] / lams, abs=1e-6)


def test_the_certificate_is_drawn_as_a_curve_between_breakpoints():
    ax = hp.compute_path(np.eye(2), [100, 1]).plot_certificate()
    lams, values = line(ax, "x2").get_data()
    between = np.geomspace(1, 100, 999)
    assert np.interp(between, lams[::-1], values[::-1]) == pytest.approx(1 / between, abs=1e-3)


@pytest.mark.parametrize("method", ["lasso", "lar"])
def test_the_l1_axis_is_the_norm_of_the_lines_drawn(method):
    path = hp.compute_path([[1, 0], [2, -1]], [2, -3], method=method, standardize=True)
    ax = path.plot(x="l1")
    (norms, first), (_, second) = (line(ax, name).get_data() for name in path.names)
    halves = [(values[1:] + values[:-1]) / 2 for values in (norms, first, second)]
    assert halves[0] == pytest.approx(abs(halves[1]) + abs(halves[2]))
    assert first[-1] == pytest.approx(path.coefs[-1, 0] * 5**0.5)
    assert line(path.plot(raw=True), "x1").get_ydata()[-1] == path.coefs[-1, 0]


def test_events_ties_false_entries_and_ranges_are_marked():
    path = hp.compute_path([[1, 1, 0], [0, 0, 1]], [3, 4], exact=True)
    ax = path.plot(support=[0, 1])
    assert list(line(ax, "join").get_xdata()) == [4, 3]
    [glow] = [
        c for c in ax.collections if FALSE in map(matplotlib.colors.to_hex, c.get_edgecolor())
    ]
    assert glow.get_segments()[0].tolist() == line(ax, "x3").get_xydata()[1:].tolist()
    bands = [c.get_paths()[0].vertices for c in ax.collections if c.get_alpha() == 0.15]
    assert len(bands) == 2
    for lams, values in map(np.transpose, bands):  # each copy takes from none to all of 3 - lambda
        assert values * (values - (3 - lams)) == pytest.approx(0)
        assert values.max() == 3
    assert line(path.plot_certificate(), "tie").get_xydata().tolist() == [[3, 1]]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_option_draws_finite_lines(options):
    ax = plt.subplots()[1]
    for (X, y), x in zip(small_problems(3), ("lambda", "log", "l1"), strict=True):
        path = hp.compute_path(X, y, **options)
        for draw in path.plot, path.plot_certificate:
            ax.clear()
            assert draw(ax, x=x, support=[0]) is ax
            assert all(np.isfinite(line.get_xydata()).all() for line in ax.lines)


@pytest.mark.parametrize("x", ["lambda", "log", "l1"])
def test_a_path_that_never_moves_is_drawn(x):
    explorer = hp.compute_path([[1, 0]], [0]).explore(x=x)
    explorer.figure.canvas.draw()
    assert "support {}" in explorer.figure.get_suptitle()


def test_labels_of_a_wide_path_are_few_and_do_not_overlap():
    generator = np.random.default_rng(0)
    path = hp.compute_path(generator.standard_normal((30, 4088)), generator.standard_normal(30))
    for ax in path.plot(), path.plot_certificate():
        ax.figure.canvas.draw()
        boxes = [matplotlib.text.Text.get_window_extent(text) for text in ax.texts]
        assert len(boxes) == 12
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
        assert len(ax.get_children()) < 60


def test_names_are_not_read_as_mathematics_and_no_setting_changes():
    before, names = dict(matplotlib.rcParams), [r"$\oops{$", "_é<b>"]
    path = hp.compute_path(np.eye(2), [3, 1], names=names)
    explorer, ax = path.explore(), path.plot()
    assert len([text for text in ax.legend().texts if "_é" in text.get_text()]) == 1
    for figure in ax.figure, explorer.figure, path.at(0.5).plot().figure:
        figure.canvas.draw()  # mathtext would raise on the first name
    assert dict(matplotlib.rcParams) == before


def test_the_solution_set_is_an_edge_of_the_ball():
    ax = hp.compute_path(*textbook.identical_columns()).at(1).plot()
    assert line(ax, "all solutions").get_xydata().tolist() == [[2.5, 0], [0, 2.5]]
    assert abs(ax.patches[0].get_xy()).sum(axis=1) == pytest.approx(2.5)


def test_the_dark_contour_has_the_loss_of_the_solution():
    X, y = np.array([[1, 0.5], [0, 1]]), np.array([3, 0.2])
    solution = hp.compute_path(X, y).at(1.4)
    points = solution.plot().collections[-1].get_paths()[0].vertices
    losses = ((y - points @ X.T) ** 2).sum(axis=1)
    assert losses == pytest.approx(solution.residual @ solution.residual, rel=1e-3)


def test_the_slider_moves_both_cursors(sample):
    path = sample[2]
    explorer = path.explore(x="log")
    explorer.slider.set_val(1)
    for ax, expected in zip(explorer.axes, (path.coef(10), path.at(10).certificate), strict=True):
        places, heights = ax.lines[-1].get_data()
        assert places == pytest.approx([10] * 6)
        assert sorted(heights) == pytest.approx(sorted(expected), abs=1e-3)
    with pytest.raises(ValueError, match="on the slider"):
        explorer.move_to(-1)


@pytest.mark.parametrize("x", ["lambda", "log"])
def test_curves_of_error_and_of_recovery_are_those_of_their_results(sample, x):
    X, y, _ = sample
    result = hp.cross_validate(X, y, cv=4)
    lams, errors = result.plot(x=x).lines[0].get_data()
    assert errors == pytest.approx(result.error(lams))
    assert lams[errors.argmin()] == result.lam_min
    curve = hp.recovery_curve(np.eye(3), [4, 0, 0], 1, loss="sum", replications=9)
    lams, heights = curve.plot(x=x).lines[0].get_data()
    assert list(heights[:-1]) == [curve.at(lam).probability for lam in (lams[1:] + lams[:-1]) / 2]


def test_what_cannot_be_drawn_is_refused(sample):
    path, c = sample[2], sympy.Symbol("c")
    with pytest.raises(ValueError, match="x must be"):
        path.plot(x="norm")
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        path.plot("log")
    with pytest.raises(ValueError, match="there are 6"):
        path.at(1).plot()
    with pytest.raises(ValueError, match="depends on a symbol"):
        hp.regimes(np.eye(2, dtype=int), [c, 1], c, (1, 2))[0].path.plot()


def test_printing_and_explaining_import_no_heavy_library():
    script = (
        "import sys, homotopy; path = homotopy.compute_path([[1, 0], [0, 1]], [3, 1]);"
        "repr(path), path.explain().latex(), path._repr_html_();"
        "assert not {'matplotlib', 'sympy', 'pandas', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
