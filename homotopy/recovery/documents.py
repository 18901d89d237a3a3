"""Documents for the results about recovery, and for a checked solution."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.document import Cell, Document, Facts, Phrase, counted, lambda_ranges, table
from homotopy.display.text import elided, set_text
from homotopy.problem.options import Options, titled

_GAMMA_Z = Phrase("$max |Gamma z|$")
_FAILURES = {
    "irrepresentable": "the irrepresentable condition",
    "lam": "lambda is too small",
    "beta_min": "a true coefficient is too small",
}
_CONDITIONS = {
    "bound": "|z| > 1 with a zero coefficient",
    "sign": "z has the opposite sign",
    "equality": "|z| is not 1",
    "stationarity": "unpenalised, but correlated with the residual",
    "negative": "negative",
    "excluded": "excluded, but not zero",
}


def _against_one(value: Any) -> Phrase:
    return Phrase(f"${{}} {'<' if value < 1 else '>' if value > 1 else '='} 1$", value)


def irrepresentable_document(options: Options, report: Any) -> Document:
    rows: list[tuple[Cell, Cell]] = [("support", set_text(report.support_names))]
    if report.holds in (True, False):
        state: Cell = "holds" if report.holds else "fails"
    else:
        state = Phrase("holds if {}", report.holds)
    if getattr(report.value, "free_symbols", None):
        rows += [(_GAMMA_Z, report.value), ("incoherence", report.incoherence)]
    else:
        rows += [
            (_GAMMA_Z, _against_one(report.value)),
            ("margin", report.margin),
            ("incoherence", report.incoherence),
            *[("offenders", set_text(report.offender_names))] * (not report.holds),
            ("without noise", f"recovery is {report.verdict}"),
        ]
        if report.verdict == "impossible":
            rows.append(("with noise", Phrase("its probability is at most 1/2, at any $lambda$")))
    return Document(titled(options, "irrepresentable condition {}", state), [Facts(rows)])


def witness_document(options: Options, report: Any) -> Document:
    def check(failing: Sequence[int]) -> str:
        return f"fails for {set_text([report.names[j] for j in failing])}" if failing else "passes"

    def row(j: int) -> list[Cell]:
        vectors = report.coef, report.bias, report.noise, report.certificate
        return [report.names[j], *(vector.item(j) for vector in vectors)]

    outcome = "succeeds" if report.succeeds else "fails"
    title = titled(options, "primal-dual witness {} at $lambda = {}$", outcome, report.lam)
    rows = [
        ("sign check", check(report.wrong_signs)),
        ("strict dual feasibility", check(report.offenders)),
        ("recovery", report.verdict),
    ]
    order = sorted(range(len(report.names)), key=lambda j: -abs(float(report.certificate[j])))
    header = ["variable", "coef", "bias", "noise", "certificate"]
    return Document(title, [Facts(rows), table(header, order, row, indented=True)])


def noiseless_document(options: Options, report: Any) -> Document:
    rows = [
        (_GAMMA_Z, _against_one(report.condition.value)),
        ("guaranteed range", lambda_ranges([report.guaranteed] if report.guaranteed else [])),
        ("true range", lambda_ranges(report.intervals)),
    ]
    return Document(titled(options, "recovery without noise is {}", report.verdict), [Facts(rows)])


def guarantee_document(options: Options, report: Any) -> Document:
    rows: list[tuple[Cell, Cell]] = [(_GAMMA_Z, _against_one(report.condition.value))]
    if report.condition.holds:
        rows += [
            (Phrase("$lambda$"), Phrase("{}, needs at least {}", report.lam, report.least_lam)),
            (
                Phrase("$min |beta|$"),
                Phrase("{}, needs over {}", report.smallest_coef, report.beta_min),
            ),
        ]
    if report.holds:
        rows.append(("probability", Phrase("at least {}", report.probability)))
    else:
        rows.append(("what fails", "; ".join(_FAILURES[name] for name in report.failures)))
    if report.verdict == "impossible":
        rows.append(("probability", Phrase("at most 1/2, at any $lambda$")))
    return Document(titled(options, "reliable recovery is {}", report.verdict), [Facts(rows)])


def estimate_document(estimate: Any) -> Document:
    (low, high), count = estimate.interval, f"{estimate.successes} of {estimate.replications}"
    interval = f"{100 * estimate.confidence:g}% interval {low:.3g} to {high:.3g}"
    return Document(f"{estimate.probability:.3g} ({interval}; {count})")


def curve_document(options: Options, curve: Any) -> Document:
    rows: list[tuple[Cell, Cell]] = [
        (Phrase("for some $lambda$"), estimate_document(curve.for_some_lambda).title)
    ]
    if curve.best_range:
        peak = f"{curve.probabilities.max():.3g}"
        rows.append(("peak", Phrase("{} for {}", peak, lambda_ranges([curve.best_range]))))
    return Document(titled(options, "probability of recovering the signs"), [Facts(rows)])


def errors_document(options: Options, errors: Any) -> Document:
    def least(error: Any, lam: Any) -> Phrase:
        return Phrase("{} at $lambda = {}$", error(lam), lam)

    rows = [
        ("prediction", least(errors.prediction, errors.best_prediction_lam)),
        ("l2", least(errors.l2, errors.best_l2_lam)),
    ]
    return Document(titled(options, "least errors along the path"), [Facts(rows)])


def thresholded_document(options: Options, result: Any) -> Document:
    template = "thresholded lasso at $lambda = {}$, threshold {}"
    rows = [("kept", set_text(result.support_names)), ("dropped", set_text(result.dropped_names))]
    if options.method == "lasso" and not result.solution.is_unique:
        rows.append(("note", "the lasso solution is one of many, that of least norm"))
    return Document(titled(options, template, result.solution.lam, result.threshold), [Facts(rows)])


def graph_document(options: Options, graph: Any) -> Document:
    title = titled(options, "graph at $lambda = {}$, rule {}", graph.lam, f'"{graph.rule}"')
    rows = [
        ("size", f"{counted(len(graph.names), 'variable')}, {counted(len(graph.edges), 'edge')}"),
        ("edges", elided([" - ".join(ends) for ends in graph.edge_names]) or "none"),
    ]
    if graph.ambiguous:
        rows.append(("one of many for", set_text([graph.names[j] for j in graph.ambiguous])))
    return Document(title, [Facts(rows)])


def compatibility_document(report: Any) -> Document:
    rows = [
        ("support", set_text(report.support_names)),
        ("cone", report.cone),
        (Phrase("$phi^2$"), report.squared),
    ]
    return Document(
        f"compatibility condition {'holds' if report.holds else 'fails'}", [Facts(rows)]
    )


def check_document(options: Options, check: Any) -> Document:
    def row(fault: Any) -> list[Cell]:
        return [fault.name, fault.coef, fault.certificate, _CONDITIONS[fault.condition]]

    state = "not optimal"
    if check.is_optimal:
        state = "optimal, and unique" if check.is_unique else "optimal, one of many"
    rows = [("objective", check.objective), ("duality gap", check.duality_gap)]
    rows += [("tolerance", check.tolerance)] * bool(check.tolerance)
    faults = table(["variable", "coef", "z", "what fails"], check.violations, row, indented=True)
    title = titled(options, "{} at $lambda = {}$", state, check.solution.lam)
    return Document(title, [Facts(rows), faults])
