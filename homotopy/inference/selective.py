"""`selective_inference`: p-values and intervals that allow for the choice of the variables.

Hold fixed all of y that is independent of one least-squares estimate. What remains is a line, on
which the estimate is normal, and known to lie where the lasso makes the same choice.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.compute import finished_knots, spell_out_options
from homotopy.inference.linear import Fit
from homotopy.inference.noise import Noise
from homotopy.inference.reading import (
    WITHOUT_MEANING,
    generator,
    read_positive,
    read_settings,
    read_share,
)
from homotopy.inference.regions import Reaches, Selection
from homotopy.inference.selective_result import SelectiveInference
from homotopy.inference.truncated import Truncated, normal_quantile
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import require_choice
from homotopy.problem.prepare import prepare
from homotopy.regression.criteria import row_weights
from homotopy.regression.least_squares import fitted_variables
from homotopy.selection.validation import cross_validate

_FOLDS = 10
_UNIDENTIFIED = "a combination of other selected columns, so its coefficient is not identified"
_ON_EDGE = "the least change in its estimate alters the selection, since lambda is at a breakpoint"


def selective_inference(
    X: Any,
    y: Any = None,
    lam: Any = None,
    *,
    sigma: Any = None,
    level: Any = 0.95,
    condition: str = "support",
    seed: Any = 0,
    **options: Any,
) -> SelectiveInference:
    """Test the variables that the lasso selects, allowing for their selection.

    Each target is a coefficient in the regression of the mean of y on the selected variables, which
    include the unpenalised ones. The options are those of `compute_path`, but an intercept is
    fitted by default.

    Args:
        lam: A positive number that was not chosen from y. Or "cv", to cross-validate on y plus
            noise and infer from y less that noise, which is independent of it.
        sigma: The noise's standard deviation. By default it comes from least squares on all
            variables. Where that is impossible, see `estimate_sigma`.
        level: The coverage of the intervals.
        condition: On the selected "support", or on its "signs" too, as R's selectiveInference does.
            That is quicker, and its intervals tend to be longer. "cv" needs neither.
        seed: For the noise and the folds of "cv".

    >>> result = selective_inference([[1], [-1], [0]], [3, -3, 0], lam=4, sigma=1)
    >>> result.estimates, result.regions[0], result.p_values.round(4)
    (array([3.]), array([[-inf,  -2.], [  2.,  inf]]), array([0.0047]))
    """
    require_choice("condition", condition, ("support", "signs"))
    if lam is None or (isinstance(lam, str) and lam != "cv"):
        raise TypeError(f'lam must be a positive number or "cv", not {lam!r}.')
    level, randomised = read_share(level, "level"), isinstance(lam, str)
    features, responses = prepare(X, y, read_settings("selective_inference", options))
    noise = Noise.read(responses.problem(features, 0), sigma)
    system, response = features.system, responses.task.responses[0]
    if randomised:
        lam, variables, added = _select_with_noise(X, features, responses, noise, seed, options)
        naive = Fit.of(system, response, variables)
        fit = Fit.of(system, response - added, variables)
        fit = fit._replace(covariance=2 * fit.covariance)
        known = np.flatnonzero(fit.identified)
        reaches = Reaches(np.full((len(known), 2), [-np.inf, np.inf]), known)
    else:
        lam = read_positive(lam, "lam")
        features.goal = features.goal._replace(end=lam)
        point = finished_knots(features, responses).at(lam)
        variables = fitted_variables(features, point)
        fit = naive = Fit.of(system, response, variables)
        reaches = Selection(features, responses.task, point, condition == "signs").reaches(fit)

    scales = np.where(fit.identified, features.scales[variables], np.nan)
    estimates = fit.coefs * scales
    errors, naive_errors = (
        noise.sigma * np.sqrt(each.covariance.diagonal()) * scales for each in (fit, naive)
    )
    owners, pieces = reaches.owners, reaches.pieces * scales[reaches.owners, None]
    in_errors = Reaches(pieces / errors[owners, None], owners)
    p_values, limits = _tests(in_errors, estimates / errors, level)
    frozen, reasons = features.field.export_array, np.where(fit.identified, _ON_EDGE, _UNIDENTIFIED)
    reasons[~np.isnan(p_values)] = ""
    regions = frozen(pieces + estimates[owners, None])
    firsts = owners.searchsorted(np.arange(len(variables) + 1)).tolist()
    half = normal_quantile(level) * np.outer(naive_errors, [-1, 1])
    return SelectiveInference(
        lam=lam,
        level=level,
        condition="cv" if randomised else condition,
        variables=tuple(variables.tolist()),
        names=features.labels.names_of(variables.tolist()),
        estimates=frozen(estimates),
        std_errors=frozen(errors),
        p_values=frozen(p_values),
        intervals=frozen(estimates[:, None] + errors[:, None] * limits),
        naive_intervals=frozen((naive.coefs * scales)[:, None] + half),
        regions=tuple([regions[first:end] for first, end in pairwise(firsts)]),
        reasons=tuple(reasons.tolist()),
        _noise=noise,
        _options=features.options,
    )


def _tests(reaches: Reaches, scores: Array, level: float) -> tuple[Array, Array]:
    """Return p-values and the ends of intervals, in standard errors. On an edge they are NaN."""
    (pieces, owners), tested = reaches, np.zeros(len(scores), bool)
    tested[owners[(pieces[:, 0] < 0) & (pieces[:, 1] > 0)]] = True
    p_values, limits = np.full(len(scores), np.nan), np.full((len(scores), 2), np.nan)
    if tested.any():
        kept = tested[owners]
        law = Truncated(pieces[kept], tested.cumsum()[owners[kept]] - 1, scores[tested])
        p_values[tested], limits[tested] = law.tests(level)
    return p_values, limits


def _select_with_noise(
    X: Any, features: Features, responses: Responses, noise: Noise, seed: Any, options: Any
) -> tuple[float, Array, Array]:
    """Return lambda, the variables, and the noise that was added, in the engine's units."""
    features.require_rows('lam="cv"')
    rng, roots = generator(seed), np.sqrt(row_weights(features))
    added = noise.sigma * rng.normal(size=len(roots)) * (roots > 0)
    noisy = responses.centred[0] + added / np.where(roots > 0, roots, 1)
    folds = max(min(_FOLDS, len(roots)), 2)
    chosen = cross_validate(X, noisy, folds, seed=rng, **options | {"exact": False})
    return chosen.lam_min, fitted_variables(features, chosen.path._knots.at(chosen.lam_min)), added


spell_out_options(selective_inference, WITHOUT_MEANING, fit_intercept=True)
