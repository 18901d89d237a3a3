"""Documents for the results that choose a model."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.document import Document, Note, Phrase, table
from homotopy.display.text import elided
from homotopy.problem.options import Options, titled


def cross_validation_document(
    options: Options, folds: int, choices: Sequence[Sequence[Any]], at_early_end: bool
) -> Document:
    title = titled(options, "{}-fold cross-validation of a {} path", folds, options.method)
    rows = [
        [rule, lam, error, "-" if spread is None else spread, len(names), elided(names)]
        for rule, lam, error, spread, names in choices
    ]
    header = ["choice", Phrase("$lambda$"), "error", "std. error", "nonzero", "variables"]
    note = Note("The error is least where the path was stopped early. It may be lower further on.")
    return Document(title, [table(header, rows), *[note] * at_early_end])
