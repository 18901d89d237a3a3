"""Numbers, symbols and names in LaTeX's mathematics, for pages and for notebooks alike."""

import re
from collections.abc import Callable
from typing import Any

lazy import sympy

from homotopy.display.text import Figures, number_text, printable

_SYMBOLS = {
    **{name: rf"\{name} " for name in ("lambda", "Gamma", "beta", "phi", "sigma")},
    **{name: rf"\{name} " for name in ("max", "min", "sum")},
    "<=": r"\le ",
    ">=": r"\ge ",
    "'": r"^\top ",
    "^-1": "^{-1}",
    "_AA": "_{AA}",
    "_SS": "_{SS}",
    "_jS": "_{jS}",
    "...": r"\ldots ",
    "1/2": r"\tfrac12 ",
    "1/(2n)": r"\tfrac{1}{2n}",
    "||": r"\|",
    "(1/n)": r"\tfrac1n ",
}
_SYMBOL = re.compile("|".join(map(re.escape, _SYMBOLS)))
# A name such as x1, with any sign, when it stands alone or in a list.
_NUMBERED = re.compile(r"(?:^|(?<=\{)|(?<=, ))([+-]?x)([1-9][0-9]*)(?=$|[,}])")
_FIGURE = re.compile(r"(-?(?:inf|[0-9][0-9.]*(?:e[+-][0-9]+)?))")


def symbols(run: str) -> str:
    return _SYMBOL.sub(lambda match: _SYMBOLS[match[0]], run)


def number(value: Any) -> str:
    text = number_text(value)
    if hasattr(value, "free_symbols") and not text.startswith("~"):
        return str(sympy.latex(value))
    return _digits(text)


def _digits(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)
    return text.replace("inf", r"\infty ").replace("~", r"{\approx}")


def subscripted(text: str, prose: Callable[[str], str], maths: Callable[[str], str]) -> str:
    """Set a string as prose, but for the names x1, x2 and so on, and for `Figures`."""
    if isinstance(text, Figures):
        runs = enumerate(_FIGURE.split(text))
        return "".join(maths(_digits(run)) if k % 2 else prose(run) for k, run in runs)
    first, *rest = _NUMBERED.split(printable(text))
    names = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return prose(first) + "".join(maths(f"{x}_{{{j}}}") + prose(after) for x, j, after in names)
