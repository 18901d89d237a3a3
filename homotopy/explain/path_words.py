"""The words that tell a path, breakpoint by breakpoint. `explain.path` supplies the facts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from homotopy.display.document import (
    Block,
    Document,
    Heading,
    Paragraph,
    Phrase,
    counted,
    lambda_ranges,
    say,
)
from homotopy.display.text import elided, set_text
from homotopy.problem.options import Options, titled

_MOST_REMARKS = 6


class Move(NamedTuple):
    """What some variables do at a breakpoint."""

    kind: str  # a key of _MOVES
    names: Sequence[str]
    rate: Any = None  # for one that stays out: its correlation's fall for each unit of its bound's


class Blame(NamedTuple):
    """Why a false variable enters. Its certificate, +1 or -1, is shrinkage + noise + others."""

    name: str
    early: bool
    cause: str  # a key of _CAUSES
    gamma_z: Any = None
    shrinkage: Any = None
    noise: Any = None
    others: Any = None


class Step(NamedTuple):
    number: int
    lam: Any
    moves: Sequence[Move]
    remarks: Sequence[str]  # keys of _REMARKS
    blames: Sequence[Blame]


class Truth(NamedTuple):
    """How the path fares against a true support."""

    signed_names: Sequence[str]
    signs_guessed: bool
    obstacle: str | None  # why there is no Gamma
    intervals: Sequence[tuple[Any, Any]] | None
    early_names: Sequence[str]


# For one variable, and for several.
_MOVES = {
    "up": (
        "{} reaches the boundary, with a positive correlation.",
        "{} reach the boundary, with positive correlations.",
    ),
    "down": (
        "{} reaches the boundary, with a negative correlation.",
        "{} reach the boundary, with negative correlations.",
    ),
    "join": (
        "{} joins: left at 0, its correlation would pass the bound.",
        "{} join: left at 0, their correlations could not all stay within the bound.",
    ),
    "share": (
        "{} joins from the boundary, to keep the coefficients' norm least.",
        "{} join from the boundary, to keep the coefficients' norm least.",
    ),
    "follow": (
        "{} was on the boundary already, and joins as the direction changes.",
        "{} were on the boundary already, and join as the direction changes.",
    ),
    "together": (
        "{} joins: its coefficient moves the way of its correlation, which stays on the bound.",
        "{} join: each moves the way of its correlation, which stays on the bound.",
    ),
    "out": (
        "{} stays out: as the others move, its correlation falls {} times as fast as the bound.",
        "",
    ),
    "ride": (
        "{} stays at 0 but rides the boundary: its correlation falls just as fast as the bound.",
        "{} stay at 0 but ride the boundary: their correlations fall just as fast as the bound.",
    ),
    "leave": (
        "{} leaves: its coefficient reaches 0, and may not go on against its correlation's sign.",
        "{} leave: their coefficients reach 0, and may not go on against their correlations.",
    ),
    "vanish": ("{} reaches 0.", "{} reach 0."),
    "cross": ("{} passes through 0.", "{} pass through 0."),
    "fall": (
        "{}, still at 0, falls back from the boundary.",
        "{}, still at 0, fall back from the boundary.",
    ),
    "freeze": (
        "{} stops moving: it would have to go against its correlation.",
        "{} stop moving: they would have to go against their correlations.",
    ),
    "resume": ("{} moves again.", "{} move again."),
}
_REMARKS = {
    "straight": "The fit goes straight on. Only its sharing among dependent columns bends.",
    "lost": "Just below, there are many solutions. The path takes the one of least norm.",
    "regained": "Here the solution is unique again.",
    "end": "The penalty is gone, and the path ends with the least possible loss.",
    "stopped": "The path was stopped here.",
}
_CAUSES = {
    "bias": "Shrinkage bias lets it in: with the true signs, that alone would pass the bound "
    "at any $lambda$.",
    "edge": "Shrinkage bias alone puts it on the bound, so it has no margin at all.",
    "unfitted": "Shrinkage bias lets it in, while the true variables are not all in with their "
    "signs. Their unfitted signal gives it a certificate of {shrinkage}.",
    "noise": "Noise lets it in: shrinkage gives its certificate {shrinkage}, and noise adds "
    "{noise}.",
    "others": "Other false variables let it in: shrinkage gives its certificate {shrinkage}, and "
    "noise {noise}.",
}


def told_path(
    options: Options, steps: Sequence[Step], count: int, never_unique: bool, truth: Truth | None
) -> Document:
    title = titled(options, "The {} path in {}", options.method, counted(count, "breakpoint"))
    blocks: list[Block] = [
        say(
            "Above $lambda = {}$ every penalised coefficient is 0. As $lambda$ falls, so does the "
            "bound on each variable's correlation with the residual.",
            steps[0].lam,
        )
    ]
    if never_unique:
        blocks.append(say("The unpenalised columns are dependent, so no solution is unique."))
    for last, step in zip([0, *(step.number for step in steps)], steps, strict=False):
        if step.number > last + 1:
            skipped = counted(step.number - last - 1, "more breakpoint")
            blocks.append(Heading(f"... {skipped}; explain(limit={count}) tells them all"))
        blocks += [Heading(Phrase(f"{step.number}. At $lambda = {{}}$", step.lam)), *_step(step)]
    return Document(title, [*blocks, *(_verdict(truth) if truth else [])])


def _few(lines: Sequence[Paragraph], what: str) -> list[Paragraph]:
    more = len(lines) - _MOST_REMARKS
    return [*lines] if more < 2 else [*lines[:_MOST_REMARKS], say(f"{more} more {what}.")]


def _step(step: Step) -> list[Block]:
    def told(move: Move) -> Paragraph:
        cells = [elided(move.names), *[move.rate] * (move.kind == "out")]
        return say(_MOVES[move.kind][len(move.names) > 1], *cells)

    return [
        *(told(move) for move in step.moves if move.kind != "out"),
        *_few([told(move) for move in step.moves if move.kind == "out"], "stay out likewise"),
        *(say(_REMARKS[remark]) for remark in step.remarks),
        *_few([_flag(blame) for blame in step.blames], "false entries come with these"),
    ]


def _flag(blame: Blame) -> Paragraph:
    flag = Phrase("FALSE ENTRY ({}): {}", "early" if blame.early else "late", blame.name)
    if blame.gamma_z is None:
        return say("{}.", flag)
    cause = _CAUSES[blame.cause]
    terms = [term for term in ("shrinkage", "noise") if f"{{{term}}}" in cause]
    template = cause.format(shrinkage="${}$", noise="${}$")
    why = Phrase(template, *(getattr(blame, term) for term in terms))
    rest = Phrase(" Other false variables add ${}$.", blame.others)
    shows_rest = "noise" in terms and blame.others != 0
    return say(
        "{} has $(Gamma z)_j = {}$. {}{}", flag, blame.gamma_z, why, rest if shows_rest else ""
    )


def _verdict(truth: Truth) -> list[Block]:
    source = ", with the signs of least squares on it" * truth.signs_guessed
    lines = [say("The true support is {}{}.", set_text(truth.signed_names), source)]
    if truth.obstacle:
        lines.append(say("There is no $Gamma$ to judge by. {}", truth.obstacle))
    if truth.early_names:
        template = "False entries that come before all of it is in: {}."
        lines.append(say(template, elided(truth.early_names)))
    if truth.intervals:
        lines.append(say("The path has just these signs for {}.", lambda_ranges(truth.intervals)))
    elif truth.intervals is not None:
        lines.append(say("No stretch of this path has just these signs."))
    return [Heading("Against the truth"), *lines]
