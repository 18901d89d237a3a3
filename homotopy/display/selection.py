"""Plain text for the results that choose a model."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.text import _setting, _shown, _table, elided, number_text
from homotopy.problem.options import Options


def _brief(number: Any) -> str:
    """An exact optimum can have hundreds of digits."""
    text = "-" if number is None else number_text(number)
    return text if len(text) <= 24 else "~" + number_text(float(number))


def cross_validation_text(
    options: Options, folds: int, choices: Sequence[Sequence[Any]], at_early_end: bool
) -> str:
    title = f"{folds}-fold cross-validation of a {options.method} path ({_setting(options)})"
    rows = [
        [rule, *map(_brief, numbers), str(len(names)), elided(names)]
        for rule, *numbers, names in choices
    ]
    header = ["choice", "lambda", "error", "std. error", "nonzero", "variables"]
    note = "The error is least where the path was stopped early. It may be lower further on."
    return "\n".join([title, *_table(header, rows), *[note] * at_early_end])


def refit_text(options: Options, names: Sequence[str], coefs: Sequence[Any], intercept: Any) -> str:
    setting = "with intercept" if options.fit_intercept else "no intercept"
    pairs = [("(intercept)", intercept)] * bool(options.fit_intercept)
    pairs += zip(names, coefs, strict=True)
    rows = _shown(pairs, lambda pair: [pair[0], number_text(pair[1])], 2)
    title = f"least-squares refit on {len(names)} variables (no penalty, {setting})"
    return "\n".join([title, *(_table(["variable", "coef"], rows) if rows else [])])
