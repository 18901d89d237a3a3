"""A design made ready for the tracker: the work that all of its responses share."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine.columns import Columns
from homotopy.engine.design import Design, Form
from homotopy.engine.rounding.tolerances import LEAST_ENTRY
from homotopy.engine.twins import Twins, find_twins

_INDICES = np.zeros(0, np.int64)
_ones = lru_cache(maxsize=2)(np.ones)


@dataclass(eq=False)
class System:
    """What to trace. Arrays hold float64, with column norms near 1, or else exact numbers."""

    columns: Columns  # X, or X'X if `is_gram`
    is_gram: bool
    bounds: Array
    eligible: Array
    two_sided: Array
    ridge: Array
    floors: Array  # as in `Design`
    norm_weights: Array  # among several solutions, take the least sum of weight * coef^2

    def __post_init__(self) -> None:
        self.exact = self.bounds.dtype.hasobject
        self.shape = self.columns.length, len(self.bounds)  # rows, and variables

    def sizes(self, correlations: Array) -> Array:
        """Return what has to stay below each variable's bound."""
        if self.two_sided.all():
            return abs(correlations)
        return np.where(self.two_sided, abs(correlations), correlations)

    @cached_property
    def _whole_design(self) -> Design:
        stored, shifts, ones = self.columns.stored, self.columns.shifts, self.columns.ones
        penalties = (self.bounds, self.eligible, self.two_sided, self.ridge, self.floors)
        if shifts is None or ones is None:
            form, nothing = Form.GRAM if self.is_gram else Form.DENSE, self.bounds[:0]
            ones = _ones(self.shape[0])
            return Design(int(form), stored, _INDICES, _INDICES, nothing, nothing, ones, *penalties)
        starts, rows = stored.indptr.astype(np.int64), stored.indices.astype(np.int64)
        return Design(
            int(Form.SPARSE), np.zeros((0, 0)), starts, rows, stored.data, shifts, ones, *penalties
        )

    @cached_property
    def largest_floor(self) -> float:
        """As a share of a column's norm."""
        return float(LEAST_ENTRY + self.floors.item(self.floors.argmax()) * self.shape[0] ** 0.5)

    @cached_property
    def twins(self) -> Twins | None:
        if self.exact or np.count_nonzero(self.ridge):
            return None
        return find_twins(self._whole_design, self.columns, self.norm_weights)

    @cached_property
    def design(self) -> Design:
        """The design to track, in which one variable stands for each family of twins."""
        if self.twins is None:
            return self._whole_design
        leading = self.twins.leaders == np.arange(len(self.bounds))
        return replace(self._whole_design, eligible=self.eligible & leading)
