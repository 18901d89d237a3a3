"""Gather the arguments of a call into tables that fit each other."""

from dataclasses import replace
from typing import Any, NamedTuple

from homotopy.problem.containers import Table, beside, read_matrix, read_vector
from homotopy.problem.gram import Gram, read_gram
from homotopy.problem.labels import Labels
from homotopy.problem.options import Options


class Inputs(NamedTuple):
    """The user's numbers, as given, before an arithmetic is chosen."""

    matrix: Table  # X or xtx
    is_gram: bool
    responses: Table | None  # dense, with a column for each response
    weights: Table | None
    factors: Table | None
    labels: Labels
    options: Options

    def of_rows(self, rows: Any) -> "Inputs":
        tables = {name: getattr(self, name) for name in ("matrix", "responses", "weights")}
        taken: dict[str, Any] = {
            name: table and Table(table.name, table.values[rows]) for name, table in tables.items()
        }
        return self._replace(**taken)


def read_inputs(X: Any, y: Any, options: Options, several: bool = False) -> Inputs:
    """Read X or a `Gram`, with no response, one, or if `several` a matrix of them."""
    is_gram, weights, responses = isinstance(X, Gram), None, None
    if is_gram:
        _refuse_rows(y, options)
        matrix, responses = read_gram(X)
    else:
        matrix = read_matrix(X, "X")
        if y is not None:
            responses = beside(read_matrix(y, "Y") if several else read_vector(y, "y"), matrix)
        if options.sample_weight is not None:
            labelled = matrix if matrix.index is not None or responses is None else responses
            weights = beside(read_vector(options.sample_weight, "sample_weight"), labelled)
    if responses is not None and responses.sparse:
        responses = replace(responses, values=responses.values.toarray())
    labels, factors = Labels.read(options.names, matrix), None
    if options.penalty_factor is not None:
        factors = labels.per_variable(options.penalty_factor, "penalty_factor", 1)
    # The tables now stand for these, and results must not hold on to the user's own objects.
    if options.names is not None or weights is not None or factors is not None:
        options = options._replace(names=None, sample_weight=None, penalty_factor=None)
    return Inputs(matrix, is_gram, responses, weights, factors, labels, options)


def with_direction(inputs: Inputs, X: Any, direction: Any) -> Inputs:
    """Return the inputs with a direction in place of their one response."""
    assert inputs.responses is not None
    if inputs.is_gram:
        return inputs._replace(responses=read_gram(Gram(X.xtx, direction), "direction")[1])
    labelled = inputs.responses if inputs.matrix.index is None else inputs.matrix
    return inputs._replace(responses=beside(read_vector(direction, "direction"), labelled))


def _refuse_rows(y: Any, options: Options) -> None:
    if y is not None:
        raise TypeError("A Gram holds the response already. Pass Gram(xtx, xty) without y.")
    if options.fit_intercept or options.sample_weight is not None:
        option = "fit_intercept" if options.fit_intercept else "sample_weight"
        raise ValueError(
            f"{option} needs the rows of X, and a Gram has none. Pass X and y instead, or apply it "
            "before forming the Gram matrix."
        )
