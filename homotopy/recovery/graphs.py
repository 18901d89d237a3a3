"""Neighbourhood selection: estimate a graph by regressing each variable on all the others."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Document, Facts, counted
from homotopy.display.shown import Shown
from homotopy.display.text import elided, set_text
from homotopy.engine import Task
from homotopy.parallel import Workforce
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import Options, require_choice, titled
from homotopy.problem.prepare import build
from homotopy.recovery.reading import FIXED, options_without, read_design, read_number, solve_at


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Shown):
    """Variables that choose each other. `neighbourhoods[j]` is the support of j's regression.

    `coefs[j]` has the coefficients on that support. `ambiguous` lists the variables whose
    regression has many solutions, of which the least-norm one was taken.

    >>> from homotopy import Gram
    >>> chain = Gram([[4, 2, 1], [2, 4, 2], [1, 2, 4]])
    >>> neighbourhood_selection(chain, 0.5, loss="mean").neighbourhoods
    ((1,), (0, 2), (1,))
    """

    lam: Any
    rule: str
    neighbourhoods: tuple[tuple[int, ...], ...]
    coefs: tuple[tuple[Any, ...], ...]
    ambiguous: tuple[int, ...]
    names: tuple[str, ...]
    _options: Options

    @cached_property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """The pairs i < j of which each chose the other (rule "and"), or either did ("or").

        >>> from homotopy import Gram
        >>> chain = Gram([[4, 2, 1], [2, 4, 2], [1, 2, 4]])
        >>> neighbourhood_selection(chain, 0.5, loss="mean").edges
        ((0, 1), (1, 2))
        """
        chosen = {(i, j) for i, own in enumerate(self.neighbourhoods) for j in own}
        kept = (pair for pair in chosen if self.rule == "or" or pair[::-1] in chosen)
        return tuple(sorted({(min(pair), max(pair)) for pair in kept}))

    @property
    def edge_names(self) -> tuple[tuple[str, str], ...]:
        """The names at the ends of each edge.

        >>> from homotopy import Gram
        >>> chain = Gram([[4, 2, 1], [2, 4, 2], [1, 2, 4]])
        >>> neighbourhood_selection(chain, 0.5, loss="mean").edge_names
        (('x1', 'x2'), ('x2', 'x3'))
        """
        return tuple((self.names[i], self.names[j]) for i, j in self.edges)

    def adjacency(self) -> Array:
        """Return the edges as a symmetric boolean matrix.

        >>> from homotopy import Gram
        >>> chain = Gram([[4, 2, 1], [2, 4, 2], [1, 2, 4]])
        >>> neighbourhood_selection(chain, 0.5, loss="mean").adjacency()[0]
        array([False,  True, False])
        """
        matrix = np.zeros((len(self.names), len(self.names)), bool)
        for i, j in self.edges:
            matrix[i, j] = matrix[j, i] = True
        return matrix

    def _document(self) -> Document:
        title = titled(self._options, "graph at $lambda = {}$, rule {}", self.lam, f'"{self.rule}"')
        rows = [
            ("size", f"{counted(len(self.names), 'variable')}, {counted(len(self.edges), 'edge')}"),
            ("edges", elided([" - ".join(ends) for ends in self.edge_names]) or "none"),
        ]
        if self.ambiguous:
            rows.append(("one of many for", set_text([self.names[j] for j in self.ambiguous])))
        return Document(title, [Facts(rows)])


def neighbourhood_selection(
    X: Any,
    lam: Any,
    *,
    loss: str,
    rule: str = "and",
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> Graph:
    """Join the variables that the lasso at `lam` uses to predict each other.

    X holds observations in rows, or is `Gram(covariance)`. With `standardize` the predicted
    variable is standardised too, so that `lam` means the same for all of them.

    >>> from homotopy import Gram
    >>> chain = Gram([[4, 2, 1], [2, 4, 2], [1, 2, 4]])
    >>> neighbourhood_selection(chain, 0.5, loss="mean").edge_names
    (('x1', 'x2'), ('x2', 'x3'))
    """
    require_choice("rule", rule, ("and", "or"))
    options["loss"] = loss
    settings = options_without(options, "neighbourhood_selection", *FIXED, "penalty_factor")
    features = build(read_design(X, settings), [lam])[0]
    lam = read_number(features.field, lam, "lam", zero=True)
    workforce = Workforce(executor, workers, settings.progress)
    fits = workforce.each(partial(_fit, features, lam), range(features.count), "variables")
    supports, coefs, unique = zip(*fits, strict=True)
    ambiguous = tuple(j for j, sure in enumerate(unique) if not sure)
    names, export = features.labels.names, features.field.export
    return Graph(export(lam), rule, supports, coefs, ambiguous, names, features.options)


def _fit(features: Features, lam: Number, j: int) -> tuple[Any, Any, bool]:
    """Return a node's support, its coefficients there, and whether they are unique."""
    system = features.system
    others = replace(system, eligible=system.eligible & (np.arange(features.count) != j))
    centred, traced = (
        columns.restricted([j]).dense() / features.scales[j]
        for columns in (features.columns, system.columns)
    )
    floors = system.floors[[j]] / (1 if system.exact else features.scales[j])
    responses = Responses(centred, features.offsets[[j]], Task(traced, floors))
    solution = solve_at(replace(features, system=others), responses, lam * features.penalties[j])
    coefs = tuple(solution.coef[list(solution.support)].tolist())
    return solution.support, coefs, bool(solution.is_unique)
