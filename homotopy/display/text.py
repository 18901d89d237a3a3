"""Plain text."""

from collections.abc import Sequence
from typing import Any

from homotopy.problem.options import Options

_MOST_ROWS = 20
_MOST_NAMES = 6


def number_text(number: Any) -> str:
    return f"{number:.6g}" if isinstance(number, float) else str(number)


def elided(items: Sequence[str]) -> str:
    more = len(items) - _MOST_NAMES
    return ", ".join(items if more < 2 else [*items[:_MOST_NAMES], f"and {more} more"])


def set_text(names: Sequence[str]) -> str:
    return "{" + elided(names) + "}"


def _setting(options: Options) -> str:
    parts = [f"{options.loss} loss", "with intercept" if options.fit_intercept else "no intercept"]
    return ", ".join(parts + ["standardised"] * options.standardize)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[i]) for row in [header, *rows]) for i in range(len(header))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in [header, *rows]]


def _shown(items: Sequence[Any], row_of: Any, width: int) -> list[Sequence[str]]:
    if len(items) <= _MOST_ROWS:
        return [row_of(item) for item in items]
    gap = ["..."] * (width - 1) + [f"{len(items) - 16} more"]
    return [*map(row_of, items[:12]), gap, *map(row_of, items[-4:])]


def path_text(options: Options, count: int, breakpoints: Any, events: Sequence[Any]) -> str:
    def row(event: Any) -> list[str]:
        signed = [
            "+-"[sign < 0] + name for sign, name in zip(event.signs, event.names, strict=True)
        ]
        return [number_text(event.lam), event.kind, elided(signed)]

    end = "" if breakpoints[-1] == 0 else f", stopped at {number_text(breakpoints[-1])}"
    title = f"{options.method} path: {count} variables, {len(breakpoints)} breakpoints{end}"
    table = _table(["lambda", "event", "variables"], _shown(events, row, 3)) if events else []
    return "\n".join([f"{title} ({_setting(options)})", *table])


def solution_text(options: Options, lam: Any, names: Sequence[str], coefs: Sequence[Any]) -> str:
    title = f"solution at lambda = {number_text(lam)}: {len(names)} nonzero ({_setting(options)})"
    rows = _shown(list(zip(names, coefs, strict=True)), lambda p: [p[0], number_text(p[1])], 2)
    return "\n".join([title, *(_table(["variable", "coef"], rows) if rows else [])])
