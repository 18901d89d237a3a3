"""The compatibility constant, which is all that bounds on prediction error ask of a design."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Document, Facts, Phrase
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.engine import data_tolerance
from homotopy.optimality.certificate import squared_length
from homotopy.parallel import Workforce
from homotopy.problem.model import Features
from homotopy.problem.prepare import build
from homotopy.recovery.cone import flattest_direction
from homotopy.recovery.reading import FIXED, options_without, read_design, read_number

LARGEST_SUPPORT = 12


@dataclass(frozen=True, eq=False, repr=False)
class Compatibility(Shown):
    """phi as `value` and `squared`, and a `vector` that attains it with l1 norm 1 on the support.

    >>> from homotopy import Gram
    >>> report = compatibility_constant(Gram([[1, 0.6], [0.6, 1]]), [0])
    >>> round(report.value, 9), report.vector.round(9)
    (0.8, array([ 1. , -0.6]))
    """

    value: Any
    squared: Any
    vector: Array
    cone: Any
    support: tuple[int, ...]
    support_names: tuple[str, ...]

    @property
    def holds(self) -> bool:
        """Whether the constant is above 0.

        >>> compatibility_constant([[1, 0], [0, 1]], [0]).holds
        True
        """
        return bool(self.squared > 0)

    def _document(self) -> Document:
        rows = [
            ("support", set_text(self.support_names)),
            ("cone", self.cone),
            (Phrase("$phi^2$"), self.squared),
        ]
        return Document(
            f"compatibility condition {'holds' if self.holds else 'fails'}", [Facts(rows)]
        )


def compatibility_constant(
    X: Any,
    support: Any,
    cone: Any = 3,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> Compatibility:
    """Return phi, where phi^2 is the least of s b'Sigma b / |b_S|_1^2 over a cone.

    Sigma is X'X / n, or the matrix of a `Gram`. The cone is |b off S|_1 <= cone |b_S|_1. `support`
    lists S by index or name. It takes a path for each of 2^(s - 1) sign patterns, so s <= 12.

    >>> from fractions import Fraction
    >>> from homotopy.textbook import three_covariates
    >>> compatibility_constant(three_covariates(Fraction(13, 20)), ["x1", "x2"]).squared
    31/200
    """
    unwanted = (*FIXED, "penalty_factor", "positive", "ridge")
    settings = options_without(options, "compatibility_constant", *unwanted)._replace(loss="mean")
    inputs = read_design(X, settings)
    chosen = inputs.labels.indices(support)
    if not 1 <= len(chosen) <= LARGEST_SUPPORT:
        raise ValueError(
            f"support has {len(chosen)} variables. Give between 1 and {LARGEST_SUPPORT}: the work "
            "doubles with each."
        )
    features = build(inputs, [cone])[0]
    field, cone = features.field, read_number(features.field, cone, "cone", zero=True)
    patterns = np.array([(1, *signs) for signs in product((1, -1), repeat=len(chosen) - 1)])
    task = partial(_flattest, features, np.array(chosen), cone)
    workforce = Workforce(executor, workers, settings.progress)
    results = workforce.each(task, patterns, "sign patterns")
    least, vector = min(results, key=lambda result: result[0])
    squared, names = field.export(least * len(chosen)), inputs.labels.names_of(chosen)
    value = squared ** (field.export(1) / 2)
    return Compatibility(
        value, squared, field.export_array(vector), field.export(cone), chosen, names
    )


def _flattest(
    features: Features, support: Array, cone: Number, signs: Array
) -> tuple[Number, Array]:
    """Return the least b'Sigma b for one sign pattern, with its b."""
    for j in support[~features.system.eligible[support]]:  # a zero column
        vector = features.field.zeros(features.count)
        vector[j] += 1
        return vector[j] * 0, vector
    vector = flattest_direction(features, support, signs, cone)
    return _curvature(features, vector), vector


def _curvature(features: Features, vector: Array) -> Number:
    value = features.field.zeros(1)[0] + squared_length(features, vector)
    if features.field.exact:
        return value
    size, roundoff = abs(vector / features.scales).sum(), data_tolerance(features.system.shape[0])
    noise = 4 * roundoff if features.is_gram else (64 * roundoff) ** 2
    return value if value * features.divisor > noise * size * size else 0.0
