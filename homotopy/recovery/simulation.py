"""The chance of recovering the signs, by simulation."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import FLOATS, signs_of
from homotopy.arithmetic.kernels import Array
from homotopy.compute import follow, follow_all
from homotopy.parallel import Workforce
from homotopy.problem.containers import Table
from homotopy.problem.floating import float_responses
from homotopy.problem.gram import Gram
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import Options, require_count
from homotopy.recovery.curve import Estimate, Intervals, RecoveryCurve
from homotopy.recovery.reading import (
    noiseless_response,
    options_without,
    read_design,
    read_number,
    read_truth,
)
from homotopy.results.path import Path

_ENTRIES_AT_ONCE = 2**24  # of the responses and paths that a fixed design holds together


def recovery_curve(
    X: Any,
    beta: Any,
    sigma: float,
    *,
    loss: str,
    n: int | None = None,
    replications: int = 200,
    seed: int = 0,
    confidence: float = 0.95,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> RecoveryCurve:
    """Estimate, for every lambda at once, the chance that the path has the signs of `beta`.

    Each replication draws y = X beta + Gaussian noise and computes its whole path, so there is no
    grid. The result depends on `seed`, and not on `executor` or `workers`.

    Args:
        X: A fixed design. Or a random one: `Gram(covariance)` for `n` Gaussian rows, or a function
            that draws a design from a `numpy.random.Generator`.
        sigma: The standard deviation of the noise in a row of weight 1.
        confidence: The level of each interval.
        options: Those of `compute_path`. With `lambda_min` the curve stops there.

    >>> curve = recovery_curve(np.eye(3), [9, 0, 0], 1, loss="sum", replications=20)
    >>> curve.at(4).probability, curve.at(20).probability, curve.for_some_lambda.probability
    (1.0, 0.0, 1.0)
    """
    if options.get("exact"):
        raise ValueError("Simulation draws floats, so exact=True has no meaning. Leave it out.")
    settings = options_without(
        {**options, "loss": loss, "exact": False}, "simulation", "max_active"
    )
    require_count("replications", replications, 1)
    require_count("seed", seed, 0)
    if not 0 < (confidence := FLOATS.number(confidence, "confidence")) < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    if (isinstance(X, Gram) and X.n is None) == (n is None):
        raise TypeError("Give n, the number of rows to draw, with and only with a Gram(xtx).")
    if n is not None:
        X, settings = _gaussian_design(X, n, settings)
    end = read_number(FLOATS, settings.lambda_min, "lambda_min", zero=True)
    study = _Study(X, beta, read_number(FLOATS, sigma, "sigma", zero=True), int(seed), settings)
    workforce = Workforce(executor, workers, settings.progress)
    if callable(X):
        intervals = workforce.each(partial(_on_random_design, study), range(replications), "paths")
    else:
        intervals = _on_fixed_design(study, replications, workforce)
    bare = settings._replace(names=None, sample_weight=None, penalty_factor=None)
    return RecoveryCurve(tuple(intervals), confidence, end, bare)


def recovery_probability(
    X: Any, beta: Any, sigma: float, lam: float, *, loss: str, **options: Any
) -> Estimate:
    """Return `recovery_curve(...).at(lam)`, with each path followed only that far.

    >>> recovery_probability(np.eye(3), [9, 0, 0], 1, 4, loss="sum", replications=20).successes
    20
    """
    lam = read_number(FLOATS, lam, "lam")
    options = {"lambda_min": lam * 0.999, **options}  # intervals are open, so go a little further
    return recovery_curve(X, beta, sigma, loss=loss, **options).at(lam)


class _Study(NamedTuple):
    design: Any
    beta: Any
    sigma: float
    seed: int
    options: Options

    def generator(self, replication: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, replication])

    def responses(
        self, features: Features, beta: Array, generators: list[np.random.Generator]
    ) -> Responses:
        signal = noiseless_response(features, beta).values
        noise = np.array([generator.standard_normal(len(signal)) for generator in generators])
        if features.weights is not None:  # a row of weight 2 is the mean of two
            noise /= np.sqrt(np.where(features.weights, features.weights, 1))
        return float_responses(features, Table("y", (signal + self.sigma * noise).T))


@dataclass(frozen=True)
class _GaussianRows:
    root: Array
    rows: int

    def __call__(self, generator: np.random.Generator) -> Array:
        return generator.standard_normal((self.rows, len(self.root))) @ self.root


def _gaussian_design(gram: Gram, n: int, options: Options) -> tuple[Callable[..., Array], Options]:
    require_count("n", n, 1)
    inputs = read_design(gram, Options(names=options.names, exact=False))
    features = read_truth(inputs, np.zeros(inputs.labels.count))[0]
    values, vectors = np.linalg.eigh(features.columns.stored)
    values[values <= 1e-14 * values[-1]] = 0  # so that dependent columns come out dependent
    # The symmetric root is unique, so the draws do not hang on the signs of eigenvectors.
    root = (vectors * np.sqrt(values)) @ vectors.T / features.scales
    root[:, ~features.system.eligible] = 0
    return _GaussianRows(root, int(n)), options._replace(names=inputs.labels.names)


def _intervals(path: Path, beta: Array) -> Intervals:
    return tuple(path.recovery_intervals(signs_of(beta)))


def _on_fixed_design(study: _Study, count: int, workforce: Workforce) -> list[Intervals]:
    features, beta = read_truth(read_design(study.design, study.options), study.beta)
    rows, variables = features.system.shape
    step = min(max(_ENTRIES_AT_ONCE // (rows + min(rows, variables) ** 2), 16), 10_000)
    intervals = []
    for first in range(0, count, step):
        generators = [study.generator(i) for i in range(first, min(first + step, count))]
        paths = follow_all(features, study.responses(features, beta, generators), workforce)
        intervals += [_intervals(path, beta) for path in paths]
    return intervals


def _on_random_design(study: _Study, replication: int) -> Intervals:
    generator = study.generator(replication)
    features, beta = read_truth(read_design(study.design(generator), study.options), study.beta)
    features.require_sums("A design that is drawn at random")
    return _intervals(follow(features, study.responses(features, beta, [generator])), beta)
