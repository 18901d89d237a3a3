"""Documents as HTML, for notebooks."""

import re
from collections.abc import Sequence
from html import escape

from homotopy.display.document import Block, Cell, Document, Facts, Heading, Phrase, Table
from homotopy.display.text import number_text, printable

_SYMBOLS = {
    "lambda": "λ",
    "Gamma": "Γ",
    "beta": "β",
    "phi": "φ",
    "^2": "²",
    "<": "&lt;",
    ">": "&gt;",
}
_SYMBOL = re.compile("|".join(map(re.escape, _SYMBOLS)))
_LEFT = ' style="text-align: left"'


class _FormulaError(Exception):
    """A number has roots or a symbol, which notebooks typeset badly inside an HTML table."""


def render(document: Document) -> str | None:
    """Return None for a document with formulas, so that a notebook shows its LaTeX instead."""
    try:
        blocks = "".join(map(_block, document.visible()))
        return f"<div><p><strong>{cell(document.title)}</strong></p>{blocks}</div>"
    except _FormulaError:
        return None


def cell(value: Cell) -> str:
    if isinstance(value, Phrase):
        return value.render(escape, lambda run: _SYMBOL.sub(lambda m: _SYMBOLS[m[0]], run), cell)
    if isinstance(value, str):
        # MathJax searches the page for its delimiters, but never across elements.
        return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(printable(value)))
    text = number_text(value)
    if re.search(r"[*(]|oo", text):
        raise _FormulaError
    return escape(text)


def _block(block: Block) -> str:
    if isinstance(block, Table):
        head = _row(block.header, len(block.header))
        return f"<table><thead>{head}</thead>{_body(block.rows, 0)}</table>"
    if isinstance(block, Facts):
        return f"<table>{_body(block.rows, 1)}</table>"
    text = cell(block.cell)
    return f"<p><strong>{text}</strong></p>" if isinstance(block, Heading) else f"<p>{text}</p>"


def _body(rows: Sequence[Sequence[Cell]], headings: int) -> str:
    return f"<tbody>{''.join(_row(row, headings) for row in rows)}</tbody>"


def _row(cells: Sequence[Cell], headings: int) -> str:
    tags = ["th"] * headings + ["td"] * (len(cells) - headings)
    inner = (f"<{tag}{_LEFT}>{cell(c)}</{tag}>" for tag, c in zip(tags, cells, strict=True))
    return f"<tr>{''.join(inner)}</tr>"
