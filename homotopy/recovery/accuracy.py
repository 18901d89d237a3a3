"""How far a path is from the true coefficients, for every lambda."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.elimination import triangle
from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, Facts, Phrase
from homotopy.display.shown import Shown
from homotopy.problem.model import Features
from homotopy.problem.options import titled
from homotopy.problem.prepare import read_in
from homotopy.regression.criteria import row_weights
from homotopy.regression.parabolas import Parabolas
from homotopy.results.path import Path


@dataclass(frozen=True, eq=False, repr=False)
class EstimationErrors(Shown):
    """Two errors whose squares are piecewise quadratic in lambda, so that both minima are exact.

    >>> from homotopy import compute_path
    >>> errors = estimation_errors(compute_path([[1, 0], [0, 1]], [3, 1]), [2, 0])
    >>> errors.best_l2_lam, errors.best_prediction_lam
    (1.0, 1.0)
    """

    path: Path
    _prediction: Parabolas
    _squared_distance: Parabolas

    def _heights(self, curve: Parabolas, lam: Any) -> Array:
        field = self.path._problem.features.field
        return field.export_array(curve.heights(self.path._read_lams(lam)))

    def prediction(self, lam: Any) -> Any:
        """Return |X (b - beta)|^2 / n, for one lambda or several.

        X is centred if there is an intercept. For a `Gram` it is (b - beta)' xtx (b - beta).

        >>> from homotopy import compute_path
        >>> estimation_errors(compute_path([[1, 0], [0, 1]], [3, -1]), [2, 0]).prediction(2)
        0.5
        """
        errors = self._heights(self._prediction, lam)
        return errors if np.ndim(lam) else errors.item()

    def l2(self, lam: Any) -> Any:
        """Return |b - beta|, for one lambda or several.

        >>> from homotopy import compute_path
        >>> estimation_errors(compute_path([[1, 0], [0, 1]], [3, -1]), [2, 0]).l2(2)
        1.0
        """
        field = self.path._problem.features.field
        squares = self._heights(self._squared_distance, lam)
        errors = squares ** (field.export(1) / 2)
        return errors if np.ndim(lam) else errors.item()

    @property
    def best_prediction_lam(self) -> Any:
        """The lambda with the least prediction error.

        >>> from homotopy import compute_path
        >>> estimation_errors(compute_path([[1, 0], [0, 1]], [3, -1]), [2, 0]).best_prediction_lam
        1.0
        """
        return self.path._problem.features.field.export(self._prediction.lowest())

    @property
    def best_l2_lam(self) -> Any:
        """The lambda with the least l2 error.

        >>> from homotopy import compute_path
        >>> estimation_errors(compute_path([[1, 0], [0, 1]], [3, -1]), [2, 0]).best_l2_lam
        1.0
        """
        return self.path._problem.features.field.export(self._squared_distance.lowest())

    def _document(self) -> Document:
        def least(error: Any, lam: Any) -> Phrase:
            return Phrase("{} at $lambda = {}$", error(lam), lam)

        rows = [
            ("prediction", least(self.prediction, self.best_prediction_lam)),
            ("l2", least(self.l2, self.best_l2_lam)),
        ]
        options = self.path._problem.features.options
        return Document(titled(options, "least errors along the path"), [Facts(rows)])


def estimation_errors(path: Path, beta: Any) -> EstimationErrors:
    """Return the prediction error and the l2 error of a path against true coefficients.

    >>> from homotopy import compute_path
    >>> errors = estimation_errors(compute_path([[1, 0], [0, 1]], [3, 1]), [2, 0])
    >>> errors.l2([3, 2, 1]), errors.prediction(3)
    (array([2., 1., 0.]), 2.0)
    """
    if not isinstance(path, Path):
        raise TypeError(f"path must come from compute_path, but it is a {type(path).__name__}.")
    features, lams, (used, coefs) = path._problem.features, path._knots.lams, path._compact
    features.require_data("estimation_errors")
    beta = read_in(features.field, features.labels.per_variable(beta, "beta", 0))
    variables = np.union1d(used, [0, *np.flatnonzero(beta != 0)])  # 0 keeps it from being empty
    gaps = np.repeat(-beta[None, variables], len(lams), axis=0)
    gaps[:, np.searchsorted(variables, used)] += coefs
    if features.is_gram:
        rows, weights = _sum_of_squares(features, variables)
        prediction = Parabolas.through(lams, lambda span: gaps[span] @ rows.T, weights)
    else:
        weights = row_weights(features) / features.total_weight
        prediction = Parabolas.through(
            lams, lambda s: features.combine(variables, gaps[s]), weights
        )
    ones = features.field.zeros(len(variables)) + 1
    return EstimationErrors(path, prediction, Parabolas.through(lams, gaps.__getitem__, ones))


def _sum_of_squares(features: Features, variables: Array) -> tuple[Array, Array]:
    """Return rows and weights such that b' xtx b = sum(weights * (rows @ b)^2)."""
    gram = features.columns.stored[np.ix_(variables, variables)]
    if not features.field.exact:
        values, vectors = np.linalg.eigh(gram)
        return vectors.T / features.scales[variables], np.maximum(values, 0)
    rows = triangle(gram)
    return rows, np.array([1 / pivot if pivot != 0 else pivot for pivot in rows.diagonal()])
