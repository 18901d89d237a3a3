"""A solution with two coefficients, as the arrays of floats that its figure draws."""

from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots.floats import as_floats
from homotopy.plots.geometry import Plane
from homotopy.uniqueness.solution_set import user_coefs


def plane_of(solution: Any) -> Plane:
    problem, knots = solution._problem, solution._knots
    features, both = problem.features, np.arange(2)
    if features.count != 2:
        raise ValueError(
            f"This figure is the plane of two coefficients, but there are {features.count}. "
            "Use path.plot() or path.plot_certificate()."
        )

    def floats(numbers: Any) -> Array:
        return as_floats(features.field.export_array(np.asarray(numbers)))

    coef, weights = as_floats(solution.coef), floats(features.penalties)
    ends, endless = coef[None], False
    if features.options.method == "lasso" and not solution.is_unique:
        endless = bool(np.isinf(as_floats(solution.coef_ranges())).any())
        ends = as_floats([coef, solution.witness] if endless else solution.vertices())
    return Plane(
        names=solution.names,
        title=f"λ = {float(solution.lam):.4g} ({features.options.loss} loss)",
        hessian=floats(features.hessian(both, both)),
        pull=floats(problem.gradients(both, features.field.zeros(2))),
        weights=np.where(features.system.eligible | (weights == 0), weights, np.inf),
        positive=not features.system.two_sided,
        coef=coef,
        ends=ends,
        endless=endless,
        trail=floats([user_coefs(problem, knots.point(i)) for i in range(len(knots.lams))]),
    )
