"""A problem and its path with the data taken out, and what was worked out while they were there."""

from typing import Any, cast

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import Knots
from homotopy.problem.labels import Labels
from homotopy.problem.model import Features, Problem, Remains, column_squares, refuse_without_data
from homotopy.problem.options import Options, free_signs
from homotopy.uniqueness.verdicts import verdicts_of


class _Absent:
    """Stands for a part of a problem of which only the given attributes are left."""

    def __init__(self, **left: Any) -> None:
        vars(self).update(left)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # such as pickle looks for
            raise AttributeError(name)
        raise refuse_without_data("This")


def bare_problem(
    options: Options,
    field: Field,
    labels: Labels,
    *,
    penalties: Array,
    eligible: Array,
    ridges: Array,
    offsets: Array,
    offset: Number,
    remains: Remains,
) -> Problem:
    """Return a problem that has no data. All arguments are in the user's units."""
    system = _Absent(
        bounds=penalties,
        eligible=eligible,
        ridge=ridges,
        two_sided=free_signs(options, labels.count),
    )
    features = Features(
        options=options,
        field=field,
        labels=labels,
        columns=cast(Any, _Absent()),
        is_gram=False,
        offsets=offsets,
        scales=field.zeros(labels.count) + 1,
        weights=None,
        divisor=1,
        system=cast(Any, system),
        goal=cast(Any, _Absent()),
        remains=remains,
    )
    return Problem(features, field.zeros(0), offset)


def without_data(problem: Problem, knots: Knots) -> tuple[Problem, Knots]:
    features, used, unique = problem.features, knots.used(), None
    offsets, squares = features.field.zeros((2, features.count))
    offsets[used] = features.offsets[used]
    if features.options.standardize:
        squares[used] = column_squares(features, used)
    if features.options.method == "lasso":
        verdicts, points = verdicts_of(features, knots), range(len(knots.lams))
        unique = np.array([(verdicts.on_segment(i - 1), verdicts.at_breakpoint(i)) for i in points])
    bare = bare_problem(
        *(features.options, features.field, features.labels),
        penalties=features.penalties,
        eligible=features.system.eligible,
        ridges=features.ridges,
        offsets=offsets,
        offset=problem.offset,
        remains=Remains(unique, squares),
    )
    coefs = knots.coefs * features.scales[knots.variables]
    return bare, knots._replace(coefs=coefs, null_vectors=())
