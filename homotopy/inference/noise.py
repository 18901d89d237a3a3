"""The standard deviation of the noise: given, from least squares, or from the scaled lasso."""

import math
from typing import Any, NamedTuple

from homotopy.compute import follow, spell_out_options
from homotopy.display.document import Phrase
from homotopy.inference.reading import WITHOUT_MEANING, read_positive, read_settings
from homotopy.optimality.criteria import UnknownVarianceError
from homotopy.problem.model import Problem
from homotopy.problem.prepare import prepare
from homotopy.regression.criteria import (
    noise_variance,
    scaled_lasso_variance,
)


def estimate_sigma(X: Any, y: Any = None, **options: Any) -> float:
    """Estimate the noise's standard deviation by the scaled lasso, whatever n and p are.

    It follows the path down to the level of the noise, and refits by least squares there. Effects
    that are too weak to enter count as noise. The options are those of `compute_path`, but an
    intercept is fitted by default.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 300))
    >>> round(estimate_sigma(X, 5 * X[:, 0] + 2 * rng.normal(size=100)))
    2
    """
    features, responses = prepare(X, y, read_settings("estimate_sigma", options))
    features.require_sums("estimate_sigma")
    path = follow(features, responses)
    return math.sqrt(scaled_lasso_variance(path._problem, path._knots, path._squares))


class Noise(NamedTuple):
    sigma: float
    estimated: bool
    weighted: bool

    @staticmethod
    def read(problem: Problem, sigma: Any) -> Noise:
        weighted = problem.features.weights is not None
        if sigma is not None:
            return Noise(read_positive(sigma, "sigma"), False, weighted)
        problem.features.require_sums("Leaving sigma out")
        try:
            return Noise(math.sqrt(noise_variance(problem)), True, weighted)
        except UnknownVarianceError:
            raise ValueError(
                "sigma cannot be estimated by least squares on all variables, which leaves no "
                "residual or has too few observations. Pass sigma=estimate_sigma(X, y), or a "
                "value that you know."
            ) from None

    def assumption(self) -> Phrase:
        source = "estimated by least squares on all variables" if self.estimated else "as given"
        return Phrase(
            "Assumes independent Gaussian noise with $sigma = {}$ ({}, and taken as known).{}",
            self.sigma,
            source,
            " A weight counts observations." * self.weighted,
        )


spell_out_options(estimate_sigma, WITHOUT_MEANING, fit_intercept=True)
