"""The lasso as scikit-learn estimators: `alpha` is lambda under the mean loss."""

import inspect
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.compute import compute_path
from homotopy.optimality.criteria import UnknownVarianceError
from homotopy.problem.containers import read_matrix, require_same_labels, row_labels
from homotopy.problem.options import require_choice
from homotopy.problem.penalties import read_nonnegative
from homotopy.regression.criteria import noise_variance, scaled_lasso_variance
from homotopy.results.path import Path
from homotopy.results.solution import Solution
from homotopy.selection.validation import cross_validate
from homotopy.storage.state import read_state, write_state

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "homotopy.estimators needs scikit-learn 1.6 or later. Install it with: "
        "pip install 'lasso-homotopy[sklearn]'"
    ) from error

__all__ = ["HomotopyLasso", "HomotopyLassoCV", "HomotopyLassoIC"]

_PATH_OPTIONS = (
    *("fit_intercept", "standardize", "positive", "penalty_factor", "ridge", "method"),
    "max_active",
)
_SPARSE_FORMATS = ("csr", "csc", "coo")


class _PathRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A linear model at one point of a path."""

    def _read(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None
    ) -> tuple[Any, Any, dict[str, Any]]:
        """Return the data, checked as scikit-learn does, and the options for their path."""
        _require_same_rows(X=X, y=y, sample_weight=sample_weight, groups=groups)
        names = getattr(X, "columns", None) if hasattr(X, "iloc") else None
        X, y = validate_data(self, X, y, accept_sparse=_SPARSE_FORMATS, y_numeric=True)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, dtype=np.float64)
        options = {name: value for name, value in vars(self).items() if name in _PATH_OPTIONS}
        options.update(loss="mean", exact=False, progress=False, sample_weight=sample_weight)
        # scikit-learn keeps the labels only if all of them are text.
        return X, y, options | {"names": getattr(self, "feature_names_in_", names)}

    def _adopt(self, path: Path, solution: Solution) -> Any:
        self.path_, self.solution_ = path, solution
        self.coef_, self.intercept_ = solution.coef.copy(), solution.intercept
        return self

    def predict(self, X: Any) -> Any:
        """Return the prediction for each row of X.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).predict([[2]])
        array([2.5])
        """
        check_is_fitted(self, "coef_")
        values = validate_data(self, X, accept_sparse=_SPARSE_FORMATS, reset=False)
        table, coef = read_matrix(values, "X"), self.coef_
        if hasattr(X, "iloc") and not hasattr(self, "feature_names_in_"):
            labels = self.path_._problem.features.labels
            order = labels.order_in(replace(table, columns=X.columns))
            coef = coef if order is None else coef[np.argsort(order)]
        return table.values @ coef + self.intercept_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Return R^2, the share of the variance of y that the predictions explain.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).score([[0], [1]], [0, 2])
        0.75
        """
        _require_same_rows(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def __getstate__(self) -> dict[str, Any]:
        return write_state(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that is newer than the file takes its default.
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self.__dict__.update(defaults | read_state(state))

    def __copy__(self) -> Any:
        """Copies keep the data, which going through the stored format would drop."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        memo[id(self)] = twin = object.__new__(type(self))
        twin.__dict__.update(deepcopy(vars(self), memo))
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _require_same_rows(**arguments: Any) -> None:
    require_same_labels({name: row_labels(data) for name, data in arguments.items()})


def _nonnegative(value: Any, name: str) -> float:
    return float(read_nonnegative(FLOATS, value, name))


class HomotopyLasso(_PathRegressor):
    """Minimise `1/(2n) |y - X b|^2 + alpha |b|_1`, as `sklearn.linear_model.Lasso` does.

    The path stops at `alpha`, or at `alpha_min` if that is lower. The other parameters are those
    of `compute_path`. After `fit` there are `coef_`, `intercept_`, `solution_` and `path_`.

    >>> model = HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2])
    >>> model.coef_, model.intercept_
    (array([1.]), 0.5)
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        penalty_factor: Any = None,
        ridge: float = 0.0,
        method: str = "lasso",
        alpha_min: float | None = None,
    ) -> None:
        self.alpha, self.alpha_min = alpha, alpha_min
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.penalty_factor, self.ridge, self.method = penalty_factor, ridge, method

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Follow the path down to `alpha`, and return self.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).coef_
        array([1.])
        """
        alpha = _nonnegative(self.alpha, "alpha")
        end = alpha if self.alpha_min is None else _nonnegative(self.alpha_min, "alpha_min")
        X, y, options = self._read(X, y, sample_weight)
        path = compute_path(X, y, lambda_min=min(alpha, end), **options)
        return self._adopt(path, path.at(alpha))


class HomotopyLassoCV(_PathRegressor):
    """The lasso at the `alpha` with the least held-out error among all alphas.

    `cv` is as in `cross_validate`, so a count gives shuffled folds, seeded by `random_state`.
    `rule="1se"` takes the largest alpha within a standard error of the best. `n_jobs` counts
    threads. After `fit` there are also `alpha_`, and the whole curve as `cv_`.

    >>> model = HomotopyLassoCV(cv=2).fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> model.predict([[10]]).round(6)
    array([21.])
    """

    def __init__(
        self,
        *,
        cv: Any = 5,
        rule: str = "min",
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        penalty_factor: Any = None,
        ridge: float = 0.0,
        method: str = "lasso",
        alpha_min: float = 0.0,
        max_active: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.cv, self.rule, self.random_state, self.n_jobs = cv, rule, random_state, n_jobs
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.penalty_factor, self.ridge, self.method = penalty_factor, ridge, method
        self.alpha_min, self.max_active = alpha_min, max_active

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
        """Cross-validate, refit on all rows, and return self.

        >>> HomotopyLassoCV(cv=2).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).coef_.round(6)
        array([2.])
        """
        from joblib import effective_n_jobs  # type: ignore[import-untyped]

        require_choice("rule", self.rule, ("min", "1se"))
        X, y, options = self._read(X, y, sample_weight, groups)
        seed = self.random_state
        self.cv_ = cross_validate(
            *(X, y, 5 if self.cv is None else self.cv),
            groups=groups,
            seed=seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
            workers=effective_n_jobs(self.n_jobs),
            lambda_min=_nonnegative(self.alpha_min, "alpha_min"),
            **options,
        )
        solution = self.cv_.solution if self.rule == "min" else self.cv_.solution_1se
        self.alpha_ = solution.lam
        return self._adopt(self.cv_.path, solution)


class HomotopyLassoIC(_PathRegressor):
    """The lasso at the `alpha` that minimises "aic", "bic" or "cp".

    Unless `noise_variance` is given, it comes from least squares on all variables. Where that
    leaves no residual (p >= n), it comes from least squares on the variables that the scaled lasso
    picks at the level sqrt(2 log(p) / n). Weights count observations, but are scaled up if their
    mean is below 1. After `fit` there are also `alpha_`, `noise_variance_`, and `criterion_` with
    a value for each of `path_.breakpoints`.

    >>> X, y = [[0, 1], [1, 0], [2, 0], [3, 1], [4, 1], [5, 0]], [0, 2, 5, 6, 9, 10]
    >>> HomotopyLassoIC("bic").fit(X, y).solution_.support_names
    ('x1',)
    """

    def __init__(
        self,
        criterion: str = "aic",
        *,
        noise_variance: float | None = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        penalty_factor: Any = None,
        ridge: float = 0.0,
        method: str = "lasso",
        alpha_min: float = 0.0,
        max_active: int | None = None,
    ) -> None:
        self.criterion, self.noise_variance = criterion, noise_variance
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.penalty_factor, self.ridge, self.method = penalty_factor, ridge, method
        self.alpha_min, self.max_active = alpha_min, max_active

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Compute the path, choose a point of it, and return self.

        >>> HomotopyLassoIC().fit([[0], [1], [2], [3]], [0, 2, 3, 6]).coef_.round(6)
        array([1.9])
        """
        X, y, options = self._read(X, y, sample_weight)
        weights = options["sample_weight"]
        if weights is not None and weights.any() and weights.min() >= 0:
            options["sample_weight"] = weights / min(weights[weights > 0].mean(), 1)
        path = compute_path(X, y, lambda_min=_nonnegative(self.alpha_min, "alpha_min"), **options)
        given = self.noise_variance
        sigma2 = (
            _estimated_variance(path) if given is None else _nonnegative(given, "noise_variance")
        )
        solution = path.select(self.criterion, sigma2=sigma2)
        self.criterion_ = path.criterion(self.criterion, sigma2=sigma2)
        self.alpha_, self.noise_variance_ = solution.lam, sigma2
        return self._adopt(path, solution)


def _estimated_variance(path: Path) -> float:
    try:
        return float(noise_variance(path._problem))
    except UnknownVarianceError:
        return scaled_lasso_variance(path._problem, path._knots, path._squares)
