"""Documents for the answers about uniqueness."""

from typing import Any

from homotopy.display.document import Document, Facts
from homotopy.display.text import set_text


def uniqueness_document(report: Any) -> Document:
    rows = [
        ("fit", "unique, as always"),
        ("sufficient condition", "applies" if report.condition_applies else "does not apply"),
        ("coefficients", "unique" if report.is_unique else "not unique"),
        ("reason", report.reason),
    ]
    return Document(
        "unique solution" if report.is_unique else "one of many solutions", [Facts(rows)]
    )


def membership_document(report: Any) -> Document:
    rows = [
        ("every solution", set_text(report.always_names)),
        ("some solutions", set_text(report.sometimes_names)),
        ("no solution", set_text(report.never_names)),
    ]
    return Document("variables that are nonzero in", [Facts(rows)])
