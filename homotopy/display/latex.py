"""Documents as LaTeX for a page: headings, paragraphs and tables."""

import re
import unicodedata
from collections.abc import Sequence

from homotopy.display import plain
from homotopy.display.document import Block, Cell, Document, Facts, Heading, Phrase, Table
from homotopy.display.maths import number, subscripted, symbols

_OPENING = r"""% Needs \usepackage{amsmath,amssymb,graphicx,longtable}
\begingroup\sloppy
\setlength{\parindent}{0pt}\setlength{\parskip}{0.4\baselineskip}
\renewcommand{\arraystretch}{1.25}
\providecommand{\unicodechar}[2]{[U+#1]}"""
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_MOST_UNBROKEN_ROWS = 21  # half a page
_LONGEST_UNWRAPPED = 40  # characters of prose in a table's cell

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_MORE_GREEK = "pi rho varsigma sigma tau upsilon phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_IN_MATHS = {
    **dict(zip(map(chr, range(0x3B1, 0x3BF)), _GREEK.split(), strict=True)),
    **dict(zip(map(chr, range(0x3C0, 0x3CA)), _MORE_GREEK.split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΦΨΩ", _CAPITALS.split(), strict=True)),
    "\N{MICRO SIGN}": "mu",
    "\N{MULTIPLICATION SIGN}": "times",
    "±": "pm",
    "≤": "le",
    "≥": "ge",
    "$": "$",
}
_SPECIAL = {
    **{character: "\\" + character for character in "%&#{}"},
    **{character: rf"\(\{name} \)" for character, name in _IN_MATHS.items()},
    **{character: f"{{{character}}}" for character in "[*"},  # the \\ before a row would read them
    **{character: rf"\texttt{{\char{ord(character)}}}" for character in '"^~'},
    "°": r"\({}^\circ\)",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
    "_": r"\_\allowbreak{}",
    "`": r"\`{}",
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# What LaTeX's default fonts have, beyond ASCII.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc", strict=True)
)  # fmt: skip
_LETTERS = "ßæÆøØœŒłŁ£€¡¿\u0131\u2013\u2014\u2018\u2019\u201c\u201d"


def render(document: Document) -> str:
    title, blocks = cell(document.title), [*map(_block, document.visible())]
    head = rf"\subsection*{{\raggedright\boldmath {title}}}" if blocks else title
    return "\n\n".join([_OPENING, head, *blocks, "\\endgroup\n"])


def cell(value: Cell) -> str:
    if isinstance(value, Phrase):
        source = value.render(_text, lambda run: _maths(symbols(run)), cell)
        # A formula that a cell interrupts is joined up again, so that it is spaced as one.
        source = source.replace(r"= {}\)\(", "= ").replace(r"\)\(", "")
        if value.template.startswith("$(") and len(plain.cell(value)) <= _LONGEST_UNWRAPPED:
            return source.replace(r"\), \(", r"\),~\(")  # a short vector stays on one line
        return source
    return subscripted(value, _text, _maths) if isinstance(value, str) else _maths(number(value))


def _maths(source: str) -> str:
    # A relation is spaced only if something follows it.
    return rf"\({source}{'{}' * source.endswith('= ')}\)".replace(r"\(\)", "")


def _text(text: str) -> str:
    source = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-'])(?=\1)", r"\1{}", source)  # two of them would make a dash or a quote


def _character(character: str) -> str:
    if character in _SPECIAL or character.isascii() or character in _LETTERS:
        return _SPECIAL.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        dotless = r"\i" if letter == "i" and accents[0] < "\u0323" else letter
        return f"\\{_ACCENTS[accents[0]]}{{{dotless}}}"
    return rf"\unicodechar{{{ord(character):04X}}}{{{character}}}"


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table([*block.in_full()] if block.in_full else block.rows, block.header)
    if isinstance(block, Facts):
        return _table(block.rows)
    text = cell(block.cell)
    return rf"\subsubsection*{{\boldmath {text}}}" if isinstance(block, Heading) else text


def _table(rows: Sequence[Sequence[Cell]], header: Sequence[Cell] = ()) -> str:
    """A short table stays in one piece, and shrinks if it is too wide. A long one runs on."""
    columns, body = "l" * len(rows[0]), "".join(map(_row, rows))
    head = f"{_row(header)}\\hline\n" if header else ""
    if len(rows) > _MOST_UNBROKEN_ROWS:
        return f"\\begin{{longtable}}[l]{{{columns}}}\n{head}\\endhead\n{body}\\end{{longtable}}"
    tabular = f"\\begin{{tabular}}[t]{{{columns}}}\n{head}{body}\\end{{tabular}}"
    return f"\\nopagebreak{_FITTED}{{%\n{tabular}}}"  # it stays with the line that introduces it


def _row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_entry, cells)) + " \\\\\n"


def _entry(value: Cell) -> str:
    if isinstance(value, (str, Phrase)) and len(plain.cell(value)) > _LONGEST_UNWRAPPED:
        return rf"\parbox[t]{{0.55\linewidth}}{{\raggedright {cell(value)}\strut}}"
    return cell(value)
