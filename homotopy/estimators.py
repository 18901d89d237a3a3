"""The lasso as scikit-learn estimators: `alpha` is lambda under the mean loss."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
lazy from joblib import effective_n_jobs

from homotopy.arithmetic.fields import FLOATS
from homotopy.compute import compute_path, compute_paths
from homotopy.display.text import number_text
from homotopy.optimality.criteria import UnknownVarianceError
from homotopy.problem.containers import read_matrix, require_same_labels, row_labels
from homotopy.problem.options import require_choice
from homotopy.problem.penalties import read_nonnegative
from homotopy.regression.criteria import noise_variance, scaled_lasso_variance
from homotopy.results.path import Path
from homotopy.results.solution import Solution
from homotopy.selection.curve import CrossValidation
from homotopy.selection.validation import cross_validate
from homotopy.storage.stored import Stored

try:
    from sklearn import get_config
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "homotopy.estimators needs scikit-learn 1.10 or later. Install it with: "
        "pip install 'lasso-homotopy[sklearn]'"
    ) from error

__all__ = ["HomotopyLasso", "HomotopyLassoCV", "HomotopyLassoIC"]

_PATH_OPTIONS = (
    *("fit_intercept", "standardize", "positive", "penalty_factor", "ridge", "method"),
    "max_active",
)
_SPARSE_FORMATS = ("csr", "csc", "coo")
_CV_ALPHAS = 1000  # `max_n_alphas` of LassoLarsCV


class _PathRegressor(Stored, MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A linear model at one point of a path, for each output."""

    def _read(
        self, X: Any, y: Any, sample_weight: Any, **metadata: Any
    ) -> tuple[Any, Any, dict[str, Any]]:
        """Return the data, checked as scikit-learn does, and the options for their path."""
        _require_same_rows(X=X, y=y, sample_weight=sample_weight, **metadata)
        names = getattr(X, "columns", None) if hasattr(X, "iloc") else None
        X, y = validate_data(
            self, X, y, accept_sparse=_SPARSE_FORMATS, y_numeric=True, multi_output=True
        )
        y = y.toarray() if sparse.issparse(y) else y
        if isinstance(self.positive, Iterator):
            raise TypeError("positive is an iterator, which one fit would use up. Give a list.")
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, dtype=np.float64)
        options = {name: value for name, value in vars(self).items() if name in _PATH_OPTIONS}
        options.update(loss="mean", exact=False, progress=False, sample_weight=sample_weight)
        # scikit-learn keeps the labels only if all of them are text.
        return X, y, options | {"names": getattr(self, "feature_names_in_", names)}

    def _adopt(self, X: Any, paths: list[Path], solutions: list[Solution]) -> Any:
        for name in self._derived():
            delattr(self, name)
        dtype = np.float32 if X.dtype == np.float32 else np.float64
        self.path_, self.solution_ = _one_or_all(paths), _one_or_all(solutions)
        self.coef_ = _one_or_all(np.array([solution.coef for solution in solutions], dtype))
        self.intercept_ = _one_or_all(np.array([each.intercept for each in solutions], dtype))
        return self

    def _for_each_output(self, read: Callable[[Path, Solution], Any]) -> Any:
        return _one_or_all([*map(read, _listed(self.path_), _listed(self.solution_), strict=True)])

    def _alphas(self, path: Path, solution: Solution) -> Any:
        return np.append(path.breakpoints[path.breakpoints > solution.lam], solution.lam)

    @cached_property
    def alphas_(self) -> Any:
        """The breakpoints down to the fitted alpha; for `HomotopyLassoIC`, all of them.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).alphas_
        array([0.5 , 0.25])
        """
        return self._for_each_output(lambda *fit: self._alphas(*fit).astype(self.coef_.dtype))

    @cached_property
    def coef_path_(self) -> Any:
        """The coefficients, with a column for each of `alphas_`.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).coef_path_
        array([[0., 1.]])
        """
        dtype = self.coef_.dtype
        return self._for_each_output(
            lambda path, end: path.coef(self._alphas(path, end)).T.astype(dtype, copy=False)
        )

    @cached_property
    def active_(self) -> Any:
        """The indices of the nonzero coefficients, in the order in which they last joined.

        >>> HomotopyLasso(alpha=0.25, fit_intercept=False).fit([[1, 0], [0, 1]], [1, 3]).active_
        [1, 0]
        """
        return self._for_each_output(_in_order_of_entry)

    @cached_property
    def n_iter_(self) -> Any:
        """The number of steps between `alphas_`.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).n_iter_
        1
        """
        return self._for_each_output(lambda *fit: len(self._alphas(*fit)) - 1)

    def predict(self, X: Any) -> Any:
        """Return the prediction for each row of X.

        >>> HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2]).predict([[2]])
        array([2.5])
        """
        check_is_fitted(self, "coef_")
        values = validate_data(self, X, accept_sparse=_SPARSE_FORMATS, reset=False)
        table, coef = read_matrix(values, "X"), self.coef_.T
        if hasattr(X, "iloc") and not hasattr(self, "feature_names_in_"):
            labels = _listed(self.path_)[0]._problem.features.labels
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _one_or_all(values: Any) -> Any:
    """As in scikit-learn, the results of a single output are not wrapped."""
    return values[0] if len(values) == 1 else values


def _listed(results: Any) -> list[Any]:
    return results if isinstance(results, list) else [results]


def _paths(X: Any, y: Any, **options: Any) -> list[Path]:
    if y.ndim == 1:
        return [compute_path(X, y, **options)]
    return compute_paths(X, y, workers=1, **options)


def _in_order_of_entry(path: Path, solution: Solution) -> list[int]:
    joins = (event for event in path.events if event.kind == "join" and event.lam > solution.lam)
    entries = {j: event.lam for event in joins for j in event.variables}
    return sorted(solution.support, key=lambda j: -entries.get(j, np.inf))


def _require_same_rows(**arguments: Any) -> None:
    require_same_labels({name: row_labels(data) for name, data in arguments.items()})


def _nonnegative(value: Any, name: str) -> float:
    return float(read_nonnegative(FLOATS, value, name))


class HomotopyLasso(_PathRegressor):
    """Minimise `1/(2n) |y - X b|^2 + alpha |b|_1`, as `sklearn.linear_model.Lasso` does.

    The path stops at `alpha`, or at `alpha_min` if that is lower. If `max_active` stops it above
    `alpha`, the fit is the one there. The other parameters are those of `compute_path`. After `fit`
    there are the attributes of `LassoLars`, and `solution_` and `path_`.

    >>> model = HomotopyLasso(alpha=0.25).fit([[0], [1]], [0, 2])
    >>> model.coef_, model.intercept_
    (array([1.]), np.float64(0.5))
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: Any = False,
        penalty_factor: Any = None,
        ridge: float = 0.0,
        method: str = "lasso",
        alpha_min: float | None = None,
        max_active: int | None = None,
    ) -> None:
        self.alpha, self.alpha_min, self.max_active = alpha, alpha_min, max_active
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
        paths = _paths(X, y, lambda_min=min(alpha, end), **options)
        solutions = [path.at(max(alpha, path.breakpoints[-1])) for path in paths]
        self._adopt(X, paths, solutions)
        if y.ndim == 2:  # as in Lasso, even for a single column
            self.intercept_ = np.atleast_1d(self.intercept_)
        for output, (path, solution) in enumerate(zip(paths, solutions, strict=True)):
            if self.max_active is not None and path.breakpoints[-1] > alpha:
                _warn_if_short(solution, self.max_active, f" for output {output}" * (y.ndim == 2))
        return self


def _warn_if_short(solution: Solution, max_active: int, whose: str) -> None:
    count = np.count_nonzero(solution.coef[solution._problem.features.penalised])
    if count < max_active:
        warnings.warn(
            f"max_active = {max_active}, but the fit{whose} has only {count}: at alpha = "
            f"{number_text(solution.lam)} several variables tie, and together they would be too "
            "many. Raise max_active to let them all in.",
            stacklevel=3,
        )


class HomotopyLassoCV(_PathRegressor):
    """The lasso at the `alpha` with the least held-out error among all alphas.

    `cv` is as in `cross_validate`, so a count gives shuffled folds, seeded by `random_state`.
    `rule="1se"` takes the largest alpha within a standard error of the best. `n_jobs` counts
    threads. After `fit` there are the attributes of `LassoLarsCV`, and the whole curve as `cv_`.
    Each of several outputs gets its own alpha, from the same folds.

    >>> model = HomotopyLassoCV(cv=2).fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> model.predict([[10]]).round(6)
    array([21.])
    """

    # Under metadata routing it is the splitter that asks for groups, unless the user says so.
    __metadata_request__fit = {"groups": False}  # noqa: RUF012

    def __init__(
        self,
        *,
        cv: Any = 5,
        rule: str = "min",
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: Any = False,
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

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Any:
        """Cross-validate, refit on all rows, and return self. `params` are routed to the splitter.

        >>> HomotopyLassoCV(cv=2).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).coef_.round(6)
        array([2.])
        """
        require_choice("rule", self.rule, ("min", "1se"))
        X, y, options = self._read(X, y, sample_weight, groups=groups, **params)
        cv: Any = 5 if self.cv is None else self.cv
        seed = self.random_state
        is_splitter = hasattr(cv, "split") and not isinstance(cv, str)
        if is_splitter and get_config()["enable_metadata_routing"]:
            metadata = {"sample_weight": sample_weight, "groups": groups, **params}
            given = {name: value for name, value in metadata.items() if value is not None}
            routed = process_routing(self, "fit", **given)["splitter"]["split"]
            cv, groups = cv.split(X, y, **routed), None
        elif params:
            raise TypeError(
                f"fit got {', '.join(params)}, which only a splitter could take. That needs one as "
                "cv, and sklearn.set_config(enable_metadata_routing=True)."
            )
        options.update(
            seed=seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
            workers=effective_n_jobs(self.n_jobs),
            lambda_min=_nonnegative(self.alpha_min, "alpha_min"),
        )
        first, *others = y.reshape(len(y), -1).T
        results = [cross_validate(X, first, cv, groups=groups, **options)]
        results += [cross_validate(X, other, results[0].folds, **options) for other in others]
        solutions = [each.solution if self.rule == "min" else each.solution_1se for each in results]
        self.cv_, self.alpha_ = _one_or_all(results), _one_or_all([s.lam for s in solutions])
        return self._adopt(X, [result.path for result in results], solutions)

    def get_metadata_routing(self) -> Any:
        """Return the router that passes metadata from `fit` to the splitter.

        >>> from sklearn.model_selection import GroupKFold
        >>> HomotopyLassoCV(cv=GroupKFold()).get_metadata_routing().consumes("fit", ["groups"])
        {'groups'}
        """
        mapping = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=self.cv, method_mapping=mapping)

    @cached_property
    def cv_alphas_(self) -> Any:
        """The folds' breakpoints, rising. From 2,000 on, they are thinned as in `LassoLarsCV`.

        >>> HomotopyLassoCV(cv="loo").fit([[0], [1], [2]], [0, 1, 2]).cv_alphas_
        array([0.  , 0.25, 1.  ])
        """
        return _one_or_all([_cv_alphas(cv).astype(self.coef_.dtype) for cv in _listed(self.cv_)])

    @cached_property
    def mse_path_(self) -> Any:
        """The held-out error, with a row for each of `cv_alphas_` and a column for each fold.

        >>> HomotopyLassoCV(cv="loo").fit([[0], [1], [2]], [0, 1, 2]).mse_path_[-1]
        array([2.25, 0.  , 2.25])
        """
        return _one_or_all([cv.fold_errors(_cv_alphas(cv)).T.copy() for cv in _listed(self.cv_)])


def _cv_alphas(result: CrossValidation) -> Any:
    if not result._scores:
        raise AttributeError(
            "cv_alphas_ and mse_path_ are not saved if a fold holds out under 3 rows, since they "
            "would give away those rows' errors. Read them before saving, or fit again."
        )
    alphas = result.breakpoints[::-1]
    return alphas[:: max(len(alphas) // _CV_ALPHAS, 1)]


class HomotopyLassoIC(_PathRegressor):
    """The lasso at the `alpha` that minimises "aic", "bic" or "cp".

    Unless `noise_variance` is given, it comes from least squares on all variables. Where that
    leaves no residual (p >= n), it comes from least squares on the variables that the scaled lasso
    picks at the level sqrt(2 log(p) / n). Weights count observations, but are scaled up if their
    mean is below 1. After `fit` there are also `alpha_`, `noise_variance_`, and `criterion_` with
    a value for each of `alphas_`. Each of several outputs gets its own alpha.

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
        positive: Any = False,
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
        paths = _paths(X, y, lambda_min=_nonnegative(self.alpha_min, "alpha_min"), **options)
        given, choices = self.noise_variance, []
        for path in paths:
            sigma2 = (
                _estimated_variance(path)
                if given is None
                else _nonnegative(given, "noise_variance")
            )
            solution = path.select(self.criterion, sigma2=sigma2)
            choices.append((solution, sigma2, path.criterion(self.criterion, sigma2=sigma2)))
        solutions, variances, criteria = map(list, zip(*choices, strict=True))
        self.alpha_ = _one_or_all([solution.lam for solution in solutions])
        self.noise_variance_, self.criterion_ = _one_or_all(variances), _one_or_all(criteria)
        return self._adopt(X, paths, solutions)

    def _alphas(self, path: Path, solution: Solution) -> Any:
        return path.breakpoints


def _estimated_variance(path: Path) -> float:
    try:
        return float(noise_variance(path._problem))
    except UnknownVarianceError:
        return scaled_lasso_variance(path._problem, path._knots, path._squares)
