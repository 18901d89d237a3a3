"""What the tables of this folder share."""

from collections.abc import Sequence

import numpy as np

from homotopy.display.document import Paragraph, say
from homotopy.display.text import Figures, elided


def figure(number: float, digits: int = 4) -> str:
    """Round for a table, with a dash for what is not known."""
    if np.isnan(number):
        return "-"
    rounded = float(f"{number:.{digits}g}") + 0.0
    return Figures(f"{rounded:g}")


def p_text(p: float) -> str:
    return Figures("< 1e-300") if p < 1e-300 else figure(p, 3)


def interval_text(low: float, high: float) -> str:
    """Give the ends enough digits to show the length too."""
    if np.isnan(low):
        return "-"
    size, length = max(abs(low), abs(high)), high - low
    digits = min(max(4, 3 + int(np.log10(size / length))), 15) if 0 < length < np.inf else 4
    ends = (f"{float(f'{end:.{digits}g}') + 0.0:.{max(digits, 6)}g}" for end in (low, high))
    return Figures("[{}, {}]".format(*ends))


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def untested(names: Sequence[str], reasons: Sequence[str]) -> list[Paragraph]:
    """Give each reason once, with the variables that it concerns."""
    pairs = list(zip(names, reasons, strict=True))
    return [
        say("No test for {}: {}.", elided([name for name, why in pairs if why == reason]), reason)
        for reason in dict.fromkeys(filter(None, reasons))
    ]
