"""Documents as plain text."""

import textwrap
import unicodedata
from collections.abc import Sequence

from homotopy.display.document import Block, Cell, Document, Facts, Heading, Note, Phrase, Table
from homotopy.display.text import number_text, printable

WIDTH = 88
_GLUE = "\0"  # a space at which no line may break


def render(document: Document) -> str:
    lines = [line for block in document.visible() for line in _lines(block)]
    return "\n".join([cell(document.title), *lines])


def cell(value: Cell, space: str = " ") -> str:
    """Write a cell, with `space` for the spaces in mathematics and in names."""
    if isinstance(value, Phrase):
        return value.render(str, lambda run: run.replace(" ", space), lambda c: cell(c, space))
    return printable(value) if isinstance(value, str) else number_text(value).replace(" ", space)


def _lines(block: Block) -> list[str]:
    if isinstance(block, Table):
        return _aligned([block.header, *block.rows], "  " * block.indented)
    if isinstance(block, Facts):
        return _aligned(block.rows, "  ")
    if isinstance(block, Heading):
        return ["", cell(block.cell)]
    if isinstance(block, Note):
        return [cell(block.cell)]
    text = cell(block.cell, _GLUE)
    lines = textwrap.wrap(text, WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return ["  " + line.replace(_GLUE, " ") for line in lines]


def _aligned(rows: Sequence[Sequence[Cell]], indent: str) -> list[str]:
    columns = [_padded([cell(value) for value in column]) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _padded(texts: list[str]) -> list[str]:
    widths = [len(text) if text.isascii() else sum(map(_width, text)) for text in texts]
    widest = max(widths)
    return [text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)]


def _width(character: str) -> int:
    """The number of columns that a character takes in a terminal."""
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
