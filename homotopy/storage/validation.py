"""A float cross-validation as plain arrays, and back.

The error curve of a fold with one or two rows would give away their residuals. With such folds,
only a table of the mean error is saved.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.model import refuse_without_data
from homotopy.regression.criteria import row_weights
from homotopy.regression.parabolas import Parabolas
from homotopy.results.path import Path
from homotopy.selection.curve import CrossValidation, HeldOut
from homotopy.storage.parameters import plain

_FEWEST_ROWS = 3
_CURVE = ("breakpoints", "floors", "curvatures", "centres")


def write_validation(result: CrossValidation) -> dict[str, Any]:
    if isinstance(result, _Saved):
        return dict(plain(result._saved))
    several = result._has_spread
    chosen = [result.lam_min, *([result.lam_1se] if several else [])]
    lams = np.union1d(result.path.breakpoints, chosen)[::-1].copy()
    spreads = np.array(result.standard_error(lams)) if several else None
    saved = {
        "folds": len(result.folds),
        "lam_min": result.lam_min,
        "lam_1se": result.lam_1se if several else None,
        "lams": lams,
        "errors": np.array(result.error(lams)),
        "standard_errors": spreads,
    }
    counted = row_weights(result.path._problem.features) != 0
    sizes = (np.count_nonzero(counted[np.unique(test)]) for _, test in result.folds)
    if all(size == 0 or size >= _FEWEST_ROWS for size in sizes):
        saved["curves"] = [
            {"weight": float(weight), **dict(zip(_CURVE, squares, strict=True))}
            for squares, weight in result._counted
        ]
        if spreads is not None:
            scatter, units = _scatter(result, lams)
            widest = np.argmax(scatter)
            ratio = (spreads / units)[widest] ** 2 / (scatter[widest] or 1)
            saved["variance_factor"] = float(ratio)
    return saved


def read_validation(saved: dict[str, Any], path: Path) -> CrossValidation:
    folds: Any = _AbsentFolds(saved["folds"])
    if "curves" not in saved:
        return _Tabulated(path, folds, (), _saved=saved)
    scores = tuple(
        HeldOut(Parabolas(*(np.array(curve[key]) for key in _CURVE)), curve["weight"])
        for curve in saved["curves"]
    )
    return _Saved(path, folds, scores, _saved=saved)


def _scatter(result: CrossValidation, lams: Array) -> tuple[Array, Array]:
    """Return the weighted variance of the folds' errors in units of some sizes, and those sizes."""
    means, weights = result._curve.heights(lams), [score.weight for score in result._counted]
    sizes = np.where(means == 0, 1, means)
    gaps = (np.array(list(result._fold_errors(lams))) - means) / sizes
    return np.average(gaps**2, axis=0, weights=weights), sizes


@dataclass(frozen=True)
class _AbsentFolds:
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Any) -> Any:
        raise refuse_without_data("Listing the rows of a fold")

    def __repr__(self) -> str:
        return f"{self.count} folds, whose rows were not saved"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Saved(CrossValidation):
    """It keeps the choices that were made, whatever a later release would choose."""

    _saved: dict[str, Any]

    def __post_init__(self) -> None:
        vars(self)["_lam_min"] = self._saved["lam_min"]
        vars(self)["_has_spread"] = self._saved["lam_1se"] is not None
        if self._has_spread:
            vars(self)["_lam_1se"] = self._saved["lam_1se"]

    def _variances(self, lams: Array) -> tuple[Array, Array]:
        if self._saved["standard_errors"] is None:
            raise ValueError("A standard error needs two or more folds.")
        return self._saved_variances(lams)

    def _saved_variances(self, lams: Array) -> tuple[Array, Array]:
        scatter, sizes = _scatter(self, lams)
        return scatter * self._saved["variance_factor"], sizes


class _Table(NamedTuple):
    """Stands for a curve at some lambdas."""

    lams: Array
    values: Array

    def heights(self, lams: Array) -> Array:
        if not np.isin(lams, self.lams).all():
            raise refuse_without_data(
                f"With folds of under {_FEWEST_ROWS} rows, the error between the breakpoints"
            )
        return np.asarray(self.values[np.searchsorted(-self.lams, -lams)])


class _Tabulated(_Saved):
    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["_curve"] = _Table(self._saved["lams"], self._saved["errors"])

    def _fold_errors(self, lams: Array) -> Any:
        raise refuse_without_data(f"With folds of under {_FEWEST_ROWS} rows, fold_errors")

    def _saved_variances(self, lams: Array) -> tuple[Array, Array]:
        table = _Table(self._saved["lams"], self._saved["standard_errors"])
        return np.ones(len(lams)), table.heights(lams)
