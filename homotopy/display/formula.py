"""Documents as one formula for a notebook, in the part of LaTeX that MathJax and KaTeX know too."""

import re
from collections.abc import Iterator, Sequence

from homotopy.display import plain
from homotopy.display.document import Block, Cell, Document, Facts, Heading, Note, Phrase, Table
from homotopy.display.maths import number, subscripted, symbols

# Renderers disagree about escapes inside \text, so these characters are set outside it.
_SPECIAL = {
    **{character: "\\" + character for character in "$%&#_{}"},
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "<": "{<}",
    ">": "{>}",
    "|": "{|}",
}
_SPECIAL_OR_RUN = re.compile("[{0}]|[^{0}]+".format(re.escape("".join(_SPECIAL))))
_WORDS = re.compile(r"(?:\\text\{[^{}]*\})+")
_NEWLINE = " \\\\\n"


def render(document: Document) -> str:
    lines = [line for block in document.visible() for line in _lines(block)]
    body = _NEWLINE.join([_bold(document.title), *lines])
    return f"$\\displaystyle\\begin{{array}}{{l}}\n{body}\n\\end{{array}}$"


def cell(value: Cell) -> str:
    if isinstance(value, Phrase):
        return value.render(_text, symbols, cell)
    return subscripted(value, _text, _group) if isinstance(value, str) else _group(number(value))


def _group(source: str) -> str:
    return f"{{{source}}}"


def _text(text: str) -> str:
    runs = _SPECIAL_OR_RUN.findall(text)
    return "".join(_SPECIAL.get(run) or f"\\text{{{run}}}" for run in runs)


def _bold(value: Cell) -> str:
    return cell(value).replace("\\text{", "\\textbf{")


def _lines(block: Block) -> list[str]:
    if isinstance(block, Table):
        return [_array(block.rows, f"{_row(block.header)}{_NEWLINE}\\hline\n")]
    if isinstance(block, Facts):
        return [_array(block.rows, "")]
    if isinstance(block, Heading):
        return [r"\rule{0pt}{1.8em}" + _bold(block.cell)]
    if isinstance(block, Note):
        return [cell(block.cell)]
    return [r"\quad " + line for line in _wrapped(block.cell)]


def _row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(cell, cells))


def _array(rows: Sequence[Sequence[Cell]], head: str) -> str:
    body = _NEWLINE.join(map(_row, rows))
    return f"\\quad\\begin{{array}}{{{'l' * len(rows[0])}}}\n{head}{body}\n\\end{{array}}"


def _wrapped(value: Cell) -> Iterator[str]:
    """A formula does not wrap by itself, so break it where its plain text would be broken."""
    line: list[Cell] = []
    width = 0
    for word in _words(value):
        size = sum(len(plain.cell(piece)) for piece in word)
        if line and width + size > plain.WIDTH:
            yield _merged(line)
            line, width = [], 0
        line += word
        width += size
    yield _merged(line)


def _words(value: Cell) -> Iterator[list[Cell]]:
    word: list[Cell] = []
    for piece in _pieces(value):
        word.append(piece)
        if isinstance(piece, str) and piece.endswith(" "):
            yield word
            word = []
    yield word


def _pieces(value: Cell) -> Iterator[Cell]:
    """Flatten a cell into words of prose, numbers and whole formulas."""
    if isinstance(value, str):
        yield from re.findall(r"[^ ]* |[^ ]+", value)
    elif not isinstance(value, Phrase):
        yield value
    else:
        cells = iter(value.cells)
        for part in re.split(r"(\$.*?\$|\{\})", value.template):
            own = [next(cells) for _ in range(part.count("{}"))]
            if part.startswith("$"):
                yield Phrase(part, *own)
            else:
                yield from _pieces(own[0] if own else part)


def _merged(pieces: list[Cell]) -> str:
    """Set neighbouring words in one run of text."""
    source = "".join(map(cell, pieces))
    return _WORDS.sub(lambda run: run[0].replace("}\\text{", ""), source)
