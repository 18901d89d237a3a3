"""The errors for a path that could not reach its goal."""

from typing import Any

from homotopy.display.text import elided, number_text
from homotopy.engine import NONE, Result, Status
from homotopy.errors import IncompletePathError, PathLimitError, PrecisionError
from homotopy.problem.model import Features


def early_end(features: Features, result: Result, path: Any, whose: str) -> IncompletePathError:
    """`path` is the part that is sound, if there is any."""
    where = f"below lambda = {number_text(path.breakpoints[-1])}" if path else "from its start"
    kept = " The part above that is in this error's .path." if path else ""
    remedy = f"Raise that limit, or stop earlier with lambda_min or max_active.{kept}"
    if result.status == Status.TOO_LONG:
        limit = f"max_breakpoints = {features.options.max_breakpoints:,}"
        return PathLimitError(f"The {whose} goes on {where}, past {limit}. {remedy}", path)
    if result.status == Status.TOO_BIG:
        limit = f"max_memory = {features.options.max_memory:g} bytes"
        return PathLimitError(f"The {whose} {where} needs more than {limit}. {remedy}", path)
    suspects = [result.suspect] if result.suspect != NONE else []
    support = path.at(path.breakpoints[-1]).support if path else ()
    suspects += [j for j in support if j not in suspects]
    names = elided(features.labels.names_of(suspects)) or "in this design"
    return PrecisionError(
        f"No affordable precision resolves the {whose} {where}: the columns {names} are too "
        f"nearly dependent, or their events too close. Drop some of them, stop earlier with "
        f"lambda_min, or use exact=True.{kept}",
        path,
    )


def early_line_end(result: Result, line: Any) -> IncompletePathError:
    """The same for a response path, of which `line` is the sound part."""
    low, high = map(number_text, line.breakpoints[[0, -1]])
    rest = f"beyond t from {low} to {high}. That part is in this error's .path. Narrow between"
    if result.status == Status.IMPRECISE:
        text = f"No affordable precision resolves the response path {rest}, or use exact=True."
        return PrecisionError(text, line)
    limit = "max_breakpoints" if result.status == Status.TOO_LONG else "max_memory"
    return PathLimitError(f"The response path outgrows {limit} {rest}, or raise that limit.", line)
