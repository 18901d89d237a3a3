"""The irrepresentable condition, worked out from G to its verdict."""

from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Block, Cell, Note, Phrase, Table, joined, say, vector
from homotopy.display.text import set_text
from homotopy.engine import SNAP
from homotopy.explain import setting
from homotopy.explain.solution import Explanation, numbered
from homotopy.problem.options import titled
from homotopy.regression.support import Support

_MOST_ROWS = 20
_VERDICTS = {
    "guaranteed": "Without noise, every small enough $lambda$ gives just the true signs.",
    "impossible": "Without noise, no $lambda$ gives the true signs. With symmetric noise, the "
    "chance at any one $lambda$ is at most 1/2.",
    "inconclusive": "That does not settle whether the true signs are found, since {}.",
}


def explain_condition(report: Any) -> Explanation:
    support = report._support
    sections: list[tuple[Cell, list[Block]]] = [
        ("The question", _question(report)),
        (Phrase("Regress each other column on those of $S$"), _regressions(support)),
        (Phrase("Multiply $Gamma$ by the signs"), _products(report)),
        ("The verdict", _verdict(report)),
    ]
    return numbered(titled(support.features.options, "The irrepresentable condition"), sections)


def _names(support: Support, variables: Array) -> tuple[str, ...]:
    return support.features.labels.names_of(variables.tolist())


def _question(report: Any) -> list[Block]:
    support = report._support
    features, fitted = support.features, support.fitted
    opening = "The true support is $S = ${}, with signs $z = ${}."
    if len(features.unpenalised):
        opening += " Unpenalised variables are always fitted, so they count in $S$."
    free = features.system.two_sided
    return [
        say(opening, set_text(_names(support, fitted)), vector(support.signs[fitted].tolist())),
        say(
            "Fit only $S$, with these signs and no noise. The penalty shrinks the fit and leaves "
            "a residual. Another variable's correlation with that residual, over its bound, is "
            f"$(Gamma z)_j$. Each must be below 1{' in size' * bool(free.any())}."
            + " For a variable that may not be negative, any negative value will do."
            * bool(free.any() and not free.all())
        ),
    ]


def _regressions(support: Support) -> list[Block]:
    features, names = support.features, _names(support, support.fitted)
    recipe = setting.gram_recipe(features, "$G$ be xtx" if features.is_gram else "$G = X'X$")
    rule = "Let {}. The row of $Gamma$ for a variable $j$ outside $S$ is $G_jS G_SS^-1$."
    unequal = not setting.equal_penalties(features)
    if unequal:
        rule += " The penalties $w$ differ, so its entry $k$ is then multiplied by $w_k / w_j$."
    blocks: list[Block] = [say(rule, recipe)]
    if features.count <= setting.MOST_VARIABLES:
        everyone = features.labels.names
        entries = [setting.gram(features, range(features.count)), *[features.penalties] * unequal]
        header = [*everyone, *[Phrase("$w$")] * unequal]
        matrix = np.column_stack(entries)
        blocks.append(setting.labelled(features, Phrase("$G$"), everyone, header, matrix))
    if len(names) <= setting.MOST_VARIABLES:
        inverse = setting.cleaned_definite(support.inverse)
        blocks.append(setting.labelled(features, Phrase("$G_SS^-1$"), names, names, inverse))
    return blocks


def _products(report: Any) -> list[Block]:
    support = report._support
    features, (matrix, products) = support.features, support.gamma
    if not len(support.rivals):
        return [say("No variable outside $S$ can enter, so $Gamma$ has no rows.")]
    order = np.arange(len(products))
    if report._symbol is None:
        sizes = np.where(features.system.two_sided[support.rivals], abs(products), products)
        order = np.argsort(-sizes, kind="stable")
    rows, narrow = order[:_MOST_ROWS], len(support.fitted) <= setting.MOST_VARIABLES
    entries = np.column_stack([*[matrix[rows]] * narrow, products[rows]])
    entries = setting.cleaned(entries, lambda: np.minimum(support.bias_errors[rows, None], SNAP))
    header = [*_names(support, support.fitted) * narrow, Phrase("$Gamma z$")]
    names = _names(support, support.rivals[rows])
    listed = setting.labelled(features, Phrase("$Gamma$" if narrow else ""), names, header, entries)
    blocks: list[Block] = [listed]
    if left_out := len(order) - len(rows):
        blocks.append(
            Note(f"  ... and {left_out} more" + ", none larger" * (report._symbol is None))
        )
    return blocks + ([_first_sum(support, listed)] if narrow and len(support.fitted) else [])


def _first_sum(support: Support, listed: Table) -> Block:
    name, *row, total = listed.rows[0]
    pairs = zip(row, support.signs[support.fitted].tolist(), strict=True)
    terms = joined([Phrase("$({})({})$", *pair) for pair in pairs], " + ")
    return say("For {}, $(Gamma z)_j = ${} $= {}$.", name, terms, total)


def _verdict(report: Any) -> list[Block]:
    if getattr(report.value, "free_symbols", None):
        if report.holds in (True, False):
            return [say(f"The condition {'always' if report.holds else 'never'} holds.")]
        return [say("The condition holds just when {}.", report.holds)]
    cause = "a variable sits exactly on its bound"
    if report._support.features.system.ridge.any():
        cause = "the ridge adds a bias of its own"
    elif report.holds:
        cause = "shrinkage can move an unpenalised coefficient off 0"
    state = "holds" if report.holds else Phrase("fails for {}", set_text(report.offender_names))
    verdict = _VERDICTS[report.verdict]
    return [
        say("Here {} $=$ {}, so the condition {}.", *report._headline, state),
        say(verdict, *[cause] * verdict.count("{}")),
    ]
