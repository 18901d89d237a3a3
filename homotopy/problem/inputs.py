"""Gather the arguments of a call into tables that fit each other."""

from dataclasses import replace
from typing import Any, NamedTuple

from homotopy.problem.containers import Table, beside, read_rows, read_vector
from homotopy.problem.gram import Gram, read_gram
from homotopy.problem.labels import Labels
from homotopy.problem.moments import Moments
from homotopy.problem.options import Options
from homotopy.problem.stand_ins import StandIns, read_moments


class Inputs(NamedTuple):
    """The user's numbers, as given, before an arithmetic is chosen."""

    matrix: Table  # X or xtx
    is_gram: bool
    responses: Table | None  # dense, with a column for each response
    weights: Table | None
    factors: Table | None
    labels: Labels
    options: Options
    stand_ins: StandIns | None = None  # for `Gram.of`, whose rows are made up

    def of_rows(self, rows: Any) -> Inputs:
        tables = {name: getattr(self, name) for name in ("matrix", "responses", "weights")}
        taken: dict[str, Any] = {
            name: table and Table(table.name, table.values[rows]) for name, table in tables.items()
        }
        return self._replace(**taken)

    def of_moments(self, moments: Moments) -> Inputs:
        matrix, responses, standing = read_moments(moments, self.options.fit_intercept)
        return self._replace(matrix=matrix, responses=responses, stand_ins=standing)


def read_inputs(X: Any, y: Any, options: Options, several: bool = False) -> Inputs:
    """Read X or a `Gram`, with no response, one, or if `several` a matrix of them."""
    is_gram, weights, standing = isinstance(X, Gram) and X.n is None, None, None
    if not isinstance(X, Gram):
        matrix, responses, weights = read_rows(X, y, options.sample_weight, several)
    elif X._moments is None:
        _refuse_rows(X, y, options)
        matrix, responses = read_gram(X)
    else:
        _refuse_rows(X, y, options)
        matrix, responses, standing = read_moments(X._moments, options.fit_intercept)
    if responses is not None and responses.sparse:
        responses = replace(responses, values=responses.values.toarray())
    labels, factors = Labels.read(options.names, matrix), None
    if options.penalty_factor is not None:
        factors = labels.per_variable(options.penalty_factor, "penalty_factor", 1)
    if options.positive is not False:
        options = options._replace(positive=_read_positive(options, labels))
    # The tables now stand for these, and results must not hold on to the user's own objects.
    if options.names is not None or weights is not None or factors is not None:
        options = options._replace(names=None, sample_weight=None, penalty_factor=None)
    return Inputs(matrix, is_gram, responses, weights, factors, labels, options, standing)


def _read_positive(options: Options, labels: Labels) -> bool | tuple[bool, ...]:
    flags = labels.flags(options.positive, "positive")
    if flags.any() and options.method == "lar":
        raise ValueError(
            'positive=True has no meaning with method="lar", whose coefficients pass through zero '
            'freely. Use method="lasso" or "stagewise".'
        )
    return bool(flags[0]) if flags.all() or not flags.any() else tuple(flags.tolist())


def with_direction(inputs: Inputs, X: Any, direction: Any) -> Inputs:
    """Return the inputs with a direction in place of their one response."""
    assert inputs.responses is not None
    if inputs.stand_ins is not None:
        raise ValueError(
            "direction needs the rows of X, and a Gram has none. Pass X and y, or to move xty "
            "itself, Gram(gram.xtx, gram.xty)."
        )
    if inputs.is_gram:
        return inputs._replace(responses=read_gram(Gram(X.xtx, direction), "direction")[1])
    labelled = inputs.responses if inputs.matrix.index is None else inputs.matrix
    return inputs._replace(responses=beside(read_vector(direction, "direction"), labelled))


def _refuse_rows(gram: Gram, y: Any, options: Options) -> None:
    if y is not None:
        raise TypeError(
            "A Gram holds the response already. Pass Gram(xtx, xty) without y. It has room for "
            "one: for several responses, pass the rows X and Y."
        )
    if options.sample_weight is not None or (options.fit_intercept and gram.n is None):
        option = "fit_intercept" if options.sample_weight is None else "sample_weight"
        raise ValueError(
            f"{option} needs the rows of X, and a Gram has none. Pass X and y instead, or form "
            "the Gram with Gram.of(X, y, sample_weight)."
        )
