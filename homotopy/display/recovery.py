"""Text for the results about recovery, and for a checked solution."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.text import _setting, _shown, _table, elided, number_text, set_text
from homotopy.display.uniqueness import labelled
from homotopy.problem.options import Options

_LONGEST_FORMULA = 24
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


def _brief(number: Any) -> str:
    """Write a number, in decimals if its exact form is long."""
    text = number_text(number)
    long = len(text) > _LONGEST_FORMULA and not getattr(number, "free_symbols", None)
    return f"about {float(number):.6g}" if long else text


def _ranges(intervals: Sequence[tuple[Any, Any]]) -> str:
    return elided([f"{_brief(low)} < lambda < {_brief(high)}" for low, high in intervals]) or "none"


def _against_one(value: Any) -> str:
    return f"{_brief(value)} {'<' if value < 1 else '>' if value > 1 else '='} 1"


def _indented(header: Sequence[str], items: Sequence[Any], row_of: Any) -> list[str]:
    lines = _table(header, _shown(items, row_of, len(header))) if items else []
    return [f"  {line}" for line in lines]


def irrepresentable_text(options: Options, report: Any) -> str:
    rows = [("support", set_text(report.support_names))]
    if getattr(report.value, "free_symbols", None):
        state = f"holds if {report.holds}" if report.holds not in (True, False) else None
        state = state or ("holds" if report.holds else "fails")
        rows += [("max |Gamma z|", str(report.value)), ("incoherence", str(report.incoherence))]
    else:
        state = "holds" if report.holds else "fails"
        rows += [
            ("max |Gamma z|", _against_one(report.value)),
            ("margin", _brief(report.margin)),
            ("incoherence", _brief(report.incoherence)),
            *[("offenders", set_text(report.offender_names))] * (not report.holds),
            ("without noise", f"recovery is {report.verdict}"),
        ]
        if report.verdict == "impossible":
            rows.append(("with noise", "its probability is at most 1/2, at any lambda"))
    return labelled(f"irrepresentable condition {state} ({_setting(options)})", rows)


def witness_text(options: Options, report: Any) -> str:
    def check(failing: Sequence[int]) -> str:
        return f"fails for {set_text([report.names[j] for j in failing])}" if failing else "passes"

    def row(j: int) -> list[str]:
        vectors = report.coef, report.bias, report.noise, report.certificate
        return [report.names[j], *(_brief(vector.item(j)) for vector in vectors)]

    outcome = "succeeds" if report.succeeds else "fails"
    title = f"primal-dual witness {outcome} at lambda = {_brief(report.lam)} ({_setting(options)})"
    rows = [
        ("sign check", check(report.wrong_signs)),
        ("strict dual feasibility", check(report.offenders)),
        ("recovery", report.verdict),
    ]
    order = sorted(range(len(report.names)), key=lambda j: -abs(float(report.certificate[j])))
    table = _indented(["variable", "coef", "bias", "noise", "certificate"], order, row)
    return "\n".join([labelled(title, rows), *table])


def noiseless_text(options: Options, report: Any) -> str:
    return labelled(
        f"recovery without noise is {report.verdict} ({_setting(options)})",
        [
            ("max |Gamma z|", _against_one(report.condition.value)),
            ("guaranteed range", _ranges([report.guaranteed] if report.guaranteed else [])),
            ("true range", _ranges(report.intervals)),
        ],
    )


def guarantee_text(options: Options, report: Any) -> str:
    rows = [("max |Gamma z|", _against_one(report.condition.value))]
    if report.condition.holds:
        rows += [
            ("lambda", f"{_brief(report.lam)}, needs at least {_brief(report.least_lam)}"),
            ("min |beta|", f"{_brief(report.smallest_coef)}, needs over {_brief(report.beta_min)}"),
        ]
    if report.holds:
        rows.append(("probability", f"at least {_brief(report.probability)}"))
    else:
        rows.append(("what fails", "; ".join(_FAILURES[name] for name in report.failures)))
    if report.verdict == "impossible":
        rows.append(("probability", "at most 1/2, at any lambda"))
    return labelled(f"reliable recovery is {report.verdict} ({_setting(options)})", rows)


def estimate_text(estimate: Any) -> str:
    (low, high), count = estimate.interval, f"{estimate.successes} of {estimate.replications}"
    interval = f"{100 * estimate.confidence:g}% interval {low:.3g} to {high:.3g}"
    return f"{estimate.probability:.3g} ({interval}; {count})"


def curve_text(options: Options, curve: Any) -> str:
    rows = [("for some lambda", estimate_text(curve.for_some_lambda))]
    if curve.best_range:
        rows.append(("peak", f"{curve.probabilities.max():.3g} for {_ranges([curve.best_range])}"))
    return labelled(f"probability of recovering the signs ({_setting(options)})", rows)


def errors_text(options: Options, errors: Any) -> str:
    def least(error: Any, lam: Any) -> str:
        return f"{_brief(error(lam))} at lambda = {_brief(lam)}"

    return labelled(
        f"least errors along the path ({_setting(options)})",
        [
            ("prediction", least(errors.prediction, errors.best_prediction_lam)),
            ("l2", least(errors.l2, errors.best_l2_lam)),
        ],
    )


def thresholded_text(options: Options, result: Any) -> str:
    where = f"lambda = {_brief(result.solution.lam)}, threshold {_brief(result.threshold)}"
    rows = [("kept", set_text(result.support_names)), ("dropped", set_text(result.dropped_names))]
    if options.method == "lasso" and not result.solution.is_unique:
        rows.append(("note", "the lasso solution is one of many, that of least norm"))
    return labelled(f"thresholded lasso at {where} ({_setting(options)})", rows)


def graph_text(options: Options, graph: Any) -> str:
    title = f'graph at lambda = {_brief(graph.lam)}, rule "{graph.rule}" ({_setting(options)})'
    rows = [
        ("size", f"{len(graph.names)} variables, {len(graph.edges)} edges"),
        ("edges", elided([" - ".join(ends) for ends in graph.edge_names]) or "none"),
    ]
    if graph.ambiguous:
        rows.append(("one of many for", set_text([graph.names[j] for j in graph.ambiguous])))
    return labelled(title, rows)


def compatibility_text(report: Any) -> str:
    return labelled(
        f"compatibility condition {'holds' if report.holds else 'fails'}",
        [
            ("support", set_text(report.support_names)),
            ("cone", _brief(report.cone)),
            ("phi^2", _brief(report.squared)),
        ],
    )


def check_text(options: Options, check: Any) -> str:
    def row(violation: Any) -> list[str]:
        numbers = _brief(violation.coef), _brief(violation.certificate)
        return [violation.name, *numbers, _CONDITIONS[violation.condition]]

    state = "not optimal"
    if check.is_optimal:
        state = "optimal, and unique" if check.is_unique else "optimal, one of many"
    rows = [("objective", _brief(check.objective)), ("duality gap", _brief(check.duality_gap))]
    rows += [("tolerance", _brief(check.tolerance))] * bool(check.tolerance)
    title = f"{state} at lambda = {_brief(check.solution.lam)} ({_setting(options)})"
    table = _indented(["variable", "coef", "z", "what fails"], check.violations, row)
    return "\n".join([labelled(title, rows), *table])
