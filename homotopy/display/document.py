"""What a result has to say, apart from how it is shown: phrases, in a few kinds of block.

A *cell* is a `Phrase`, a number, or a string. Strings are always literal, so a user's names can
never turn into markup. Only a phrase's template, which is ours, may hold mathematics.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from homotopy.display.text import elided

Cell = Any

_MOST_ROWS = 20
FIRST_ROWS, LAST_ROWS = 12, 4
_MOST_ENTRIES = 8


class Phrase:
    """A template with a {} for each cell. Mathematics stands between dollars, spelt in ASCII.

    >>> from homotopy.display import html, latex, plain
    >>> phrase = Phrase("{} joins at $lambda = {}$", "<b>", 0.5)
    >>> print(plain.cell(phrase), html.cell(phrase), latex.cell(phrase), sep="\\n")
    <b> joins at lambda = 0.5
    &lt;b&gt; joins at λ = 0.5
    \\textless{}b\\textgreater{} joins at \\(\\lambda  = 0.5\\)
    """

    __slots__ = ("cells", "template")

    def __init__(self, template: str, *cells: Cell) -> None:
        self.template, self.cells = template, cells

    def render(
        self, prose: Callable[[str], str], maths: Callable[[str], str], cell: Callable[[Cell], str]
    ) -> str:
        first, *rest = self.template.split("{}")
        parts, dollars = [], 0
        for piece, after in zip([first, *rest], [*self.cells, None], strict=True):
            for place, run in enumerate(piece.split("$")):
                dollars += place > 0
                parts.append((maths if dollars % 2 else prose)(run))
            parts.append("" if after is None else cell(after))
        return "".join(parts)


class Table(NamedTuple):
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    indented: bool = False
    in_full: Callable[[], Iterable[Sequence[Cell]]] | None = None  # if `rows` leaves some out


class Facts(NamedTuple):
    """Rows of a label and a value."""

    rows: Sequence[tuple[Cell, Cell]]


class Heading(NamedTuple):
    cell: Cell


class Paragraph(NamedTuple):
    """Prose, which is indented and wrapped."""

    cell: Cell


class Note(NamedTuple):
    """One short line."""

    cell: Cell


Block = Table | Facts | Heading | Paragraph | Note


class Document(NamedTuple):
    title: Cell
    blocks: Sequence[Block] = ()

    def visible(self) -> list[Block]:
        """Return the blocks, without any table that has no rows."""
        return [block for block in self.blocks if getattr(block, "rows", True)]


def joined(cells: Sequence[Cell], separator: str = ", ") -> Phrase:
    return Phrase(separator.join(["{}"] * len(cells)), *cells)


def vector(numbers: Sequence[Any]) -> Phrase:
    if len(numbers) <= _MOST_ENTRIES:
        return Phrase("$({})$", joined(numbers))
    return Phrase("$({}, ...)$, {} entries in all", joined(numbers[:4]), len(numbers))


def signed(names: Sequence[str], signs: Sequence[int]) -> Phrase:
    """List the first few names, each after its sign, if that is not 0."""
    template = elided([("{}", "$+${}", "$-${}")[sign] for sign in signs])
    return Phrase(template, *names[: template.count("{}")])


def lambda_ranges(intervals: Sequence[tuple[Any, Any]]) -> Cell:
    spans: list[Cell] = [Phrase("${} < lambda < {}$", *ends) for ends in intervals[:_MOST_ENTRIES]]
    more = len(intervals) - len(spans)
    return joined(spans + [f"and {more} more"] * bool(more)) if spans else "none"


def say(template: str, *cells: Cell) -> Paragraph:
    return Paragraph(Phrase(template, *cells))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def gap_row(width: int, text: str) -> list[Cell]:
    return [*["..."] * (width - 1), text]


def table(
    header: Sequence[Cell],
    items: Sequence[Any],
    row_of: Callable[[Any], Sequence[Cell]] = list,
    *,
    indented: bool = False,
) -> Table:
    """Make a row of each item, or of the first and last few if there are many."""
    if len(items) <= _MOST_ROWS:
        return Table(header, [row_of(item) for item in items], indented)
    gap = gap_row(len(header), f"{len(items) - FIRST_ROWS - LAST_ROWS} more")
    rows = [*map(row_of, items[:FIRST_ROWS]), gap, *map(row_of, items[-LAST_ROWS:])]
    return Table(header, rows, indented, partial(map, row_of, items))
