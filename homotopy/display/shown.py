"""The base of every result that prints."""

from homotopy.display import html, latex, plain
from homotopy.display.document import Document


class Shown:
    """Text in a terminal, and HTML or LaTeX in a notebook, all from one document."""

    __slots__ = ()

    def _document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return plain.render(self._document())

    def _repr_html_(self) -> str | None:
        return html.render(self._document())

    def _repr_latex_(self) -> str:
        return latex.render(self._document())
