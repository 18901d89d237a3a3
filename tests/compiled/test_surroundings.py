"""The engine changes nothing in the user's process, and takes on none of its settings."""

import decimal
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

from homotopy import compute_path, irrepresentable, primal_dual_witness
from homotopy.compiled import runnable
from homotopy.problem import scaling
from tests.checks import assert_matches_oracle
from tests.compiled.processes import run
from tests.oracle import Oracle
from tests.problems import near_columns
from tests.routes import path_by


def test_the_users_compiled_code_still_sees_nan():
    """numba shares its helpers, such as that for `**`, with the flags of their first caller."""
    code = """
import numba, numpy as np
from homotopy.compiled import native
from tests.problems import correlated
from tests.routes import path_by

def squared(v):
    return v**2

path_by("working_set", *correlated(30, 50)).coefs
assert native.Entry(squared)(3.0) == 9  # compiles with our flags, even if the engine only loaded
# Arrays and numpy's error model reach the same helper as our kernels would.
assert numba.njit(lambda v: np.isnan(v**2))(np.array([np.nan])).all()
assert numba.njit(lambda v: np.isnan(v**2), error_model="numpy")(np.nan)
assert numba.njit(lambda v: np.isinf(v**2), error_model="numpy")(np.inf)
"""
    run(code)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [(0, 0), (101, 77), (202, 130)])
@pytest.mark.parametrize(
    "options", [{}, {"fit_intercept": True}, {"sample_weight": np.arange(203) % 101}]
)
def test_the_compiled_check_refuses_what_is_not_finite(options, place, bad, order, monkeypatch):
    monkeypatch.setattr(scaling, "worth_compiling", lambda *_: True)
    X = np.random.default_rng(0).normal(size=(203, 131)).copy(order)
    X[place] = bad
    with pytest.raises(ValueError, match="X has .* at row {}, column {}".format(*place)):
        compute_path(X, np.arange(203), **options)
    assert runnable(scaling._store_scaled, True)._native._dispatcher.signatures


def test_ill_conditioned_problems_are_solved_with_the_compiler_switched_off():
    code = """
import numpy as np
from homotopy import compute_path
from homotopy.compiled import native  # so that even tiny problems ask for compiled code
from tests.checks import assert_matches_oracle
from tests.oracle import Oracle
from tests.problems import near_columns

X, y = near_columns(0, 1e-11)
assert_matches_oracle(compute_path(X, y), Oracle.of(X, y, binary=True))
t = np.linspace(0, 1, 400)  # too many rows to count as tiny
path = compute_path(np.vander(t, 12), np.sin(9 * t) + np.cos(300 * t))
assert path.complete and path.verify().ok and path.coefs[-1].all()
"""
    run(code, NUMBA_DISABLE_JIT="1")


@pytest.fixture
def _strict_decimals(monkeypatch):
    """Trap every signal and keep three digits, now and in every context made later."""
    default = decimal.DefaultContext
    for name, value in {"prec": 3, "Emin": -5, "Emax": 5, "rounding": decimal.ROUND_UP}.items():
        monkeypatch.setattr(default, name, value)
    traps = dict(default.traps)
    default.traps = dict.fromkeys(traps, True)
    with decimal.localcontext(decimal.Context()):
        yield
    default.traps = traps


@pytest.mark.usefixtures("_strict_decimals")
class TestUnderStrictDecimals:
    def test_a_path_in_decimals_is_right(self):
        X, y = near_columns(0, 1e-11)
        assert_matches_oracle(path_by("decimal", X, y), Oracle.of(X, y, binary=True))

    def test_recovery_conditions_in_decimals_are_right(self):
        X = np.array([[1, 1, 1 + 1e-9], [0, 2.0**-30, 0], [0, 0, 3]])
        assert irrepresentable(X, [1, 1, 0]).margin == pytest.approx(-1e-9, rel=1e-6)
        witness = primal_dual_witness(X, [3, 2.0**-30, 0], [1, 1, 0], 1, loss="sum")
        assert witness.coef == pytest.approx([1, 1, 0])

    @pytest.mark.parametrize("exact", [False, True])
    @pytest.mark.parametrize("read", [Decimal, float, lambda text: sympy.Float(text, 30)])
    def test_inputs_keep_their_digits(self, read, exact):
        path = compute_path(
            [[read("1.0"), 0], [0, 1]],
            [read("1234567.25"), 1.5],
            sample_weight=[read("1.0"), 1.0],
            penalty_factor=[read("1.0"), 1.0],
            ridge=read("0"),
            lambda_min=read("0.25"),
            exact=exact,
        )
        assert path.coef(read("0.5")).tolist() == [Fraction("1234566.75"), 1]
        assert path.predict([[read("1.0"), 0.0]], read("0.25")).tolist() == [1234567]
        assert float(path.at(l1_norm=read("1000.5")).coef[0]) == pytest.approx(1000.5)
