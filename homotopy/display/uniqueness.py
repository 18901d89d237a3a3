"""Text for the answers about uniqueness."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.text import set_text


def labelled(title: str, rows: Sequence[tuple[str, str]]) -> str:
    """Return a title, above rows of a label and a text, aligned."""
    width = max((len(label) for label, _ in rows), default=0)
    return "\n".join([title, *(f"  {label.ljust(width)}  {text}" for label, text in rows)])


def uniqueness_text(report: Any) -> str:
    condition = "applies" if report.condition_applies else "does not apply"
    return labelled(
        "unique solution" if report.is_unique else "one of many solutions",
        [
            ("fit", "unique, as always"),
            ("sufficient condition", condition),
            ("coefficients", "unique" if report.is_unique else "not unique"),
            ("reason", report.reason),
        ],
    )


def membership_text(report: Any) -> str:
    return labelled(
        "variables that are nonzero in",
        [
            ("every solution", set_text(report.always_names)),
            ("some solutions", set_text(report.sometimes_names)),
            ("no solution", set_text(report.never_names)),
        ],
    )
