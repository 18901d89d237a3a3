"""A path's coefficients and certificate as sympy formulas in lambda."""

from typing import Any, NamedTuple

import numpy as np
lazy import sympy

from homotopy.arithmetic.kernels import Array
from homotopy.problem.prepare import require_exact_extra
lazy from homotopy.arithmetic.exact import ExactField
lazy from homotopy.arithmetic.functions import FunctionField


class Formulas(NamedTuple):
    """One segment's coefficients and certificate, each a sympy `Tuple` of formulas in lambda.

    >>> from homotopy import compute_path
    >>> compute_path([[1, 0], [0, 1]], [3, -1], exact=True).segments[0].formulas()
    Formulas(coef=(3 - lambda, 0), certificate=(1, -1/lambda))
    """

    coef: Any
    certificate: Any


def segment_formulas(coef: Any, correlation: Any, lam: Any) -> Formulas:
    """Take the `Affine` coefficients and lambda times the certificate."""
    require_exact_extra("A formula")
    lam = _read_symbol(lam, np.concatenate([*coef, *correlation]))
    certificate = _lines(correlation.slope, correlation.constant, 1 / lam)
    return Formulas(sympy.Tuple(*_lines(coef.constant, coef.slope, lam)), sympy.Tuple(*certificate))


def path_formulas(breakpoints: Array, coefs: Array, lam: Any) -> Any:
    """Return a sympy `Tuple` with a `Piecewise` for each variable, undefined below the end."""
    require_exact_extra("A formula")
    lam = _read_symbol(lam, np.append(breakpoints, coefs))
    rows = [
        _lines(*line, lam) for line in zip(*_constants_and_slopes(breakpoints, coefs), strict=True)
    ]
    conditions = [sympy.Ge(lam, low, evaluate=False) for low in _lines(breakpoints, breakpoints, 0)]
    formulas = []
    for pieces in zip(*rows, strict=True):
        kept = [i for i, piece in enumerate(pieces) if pieces[i + 1 : i + 2] != (piece,)]
        formulas.append(
            sympy.Piecewise(*((pieces[i], conditions[i]) for i in kept), evaluate=False)
        )
    return sympy.Tuple(*formulas)


def _read_symbol(lam: Any, numbers: Array) -> Any:
    lam = sympy.Symbol("lambda") if lam is None else lam
    if not isinstance(lam, sympy.Symbol):
        raise TypeError(f"lam must be a sympy Symbol, not {lam!r}. For numbers use path.coef(lam).")
    if lam in _symbols(numbers):
        raise ValueError(f"The path depends on {lam} already. Give lam another symbol.")
    return lam


def _symbols(numbers: Array) -> set[Any]:
    return {symbol for number in numbers.flat for symbol in getattr(number, "free_symbols", ())}


def _lines(constants: Array, slopes: Array, lam: Any) -> list[Any]:
    pairs = zip(constants.tolist(), slopes.tolist(), strict=True)
    return [sympy.sympify(a or 0) + sympy.sympify(b or 0) * lam for a, b in pairs]


def exact_line(constant: Array, slope: Array, lam: Any) -> Array:
    """Return constant + lam * slope for sympy numbers. lam may also hold a symbol."""
    if getattr(lam, "free_symbols", None):
        return np.asarray(constant + slope * lam)
    field, (constant, slope) = _in_a_field(constant, slope)
    return np.asarray(field.export_array(constant + slope * field.number(lam, "lam")))


def canonical(numbers: Array) -> Array:
    """Multiply out the products and quotients in an array of sympy numbers."""
    field, [elements] = _in_a_field(np.asarray(numbers))
    return np.asarray(field.export_array(elements))


def _in_a_field(*arrays: Array) -> tuple[Any, list[Array]]:
    """Read exported numbers back, since sympy would leave quotients of radicals as they stand."""
    symbols = set().union(*map(_symbols, arrays))
    field = FunctionField(symbols.pop(), strict=False) if symbols else ExactField(strict=False)
    return field, list(map(np.frompyfunc(field.absorb, 1, 1), arrays))


def _constants_and_slopes(lams: Array, coefs: Array) -> tuple[Array, Array]:
    """Return the line of each coefficient above each breakpoint."""
    export: Any = np.asarray
    if coefs.dtype == object:
        field, (lams, coefs) = _in_a_field(lams, coefs)
        export = field.export_array
    slopes = np.vstack([coefs[:1] * 0, np.diff(coefs, axis=0) * (1 / np.diff(lams))[:, None]])
    return export(coefs - slopes * lams[:, None]), export(slopes)
