"""The base of every result that prints."""

from homotopy.display import formula, html, latex, plain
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
        return formula.render(self._document())

    def latex(self) -> str:
        r"""Return LaTeX for the body of a document: paragraphs, and tables with all their rows.

        It needs the packages amsmath, amssymb, graphicx and longtable.

        >>> from homotopy import compute_path
        >>> print(compute_path([[2]], [4]).latex())
        % Needs ...
        \(8\) & join & \(+x_{1}\) \\
        ...
        """
        return latex.render(self._document())
