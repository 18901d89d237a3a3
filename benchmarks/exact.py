"""Exact paths: `python -m benchmarks.exact [--worst-case 12]`.

The rival is told every active set. For each breakpoint it makes one fresh python-flint solve and
one inner product, and checks nothing. Both sides start from X and y.
"""

import argparse
import os
import time
from fractions import Fraction

import numpy as np
import sympy
from flint import fmpq, fmpq_mat, fmpz_mat

from benchmarks.harness import best_time, load, print_header, print_row
from homotopy import compute_path, regimes, textbook

SHAPES = [(50, 20), (100, 40), (150, 70), (200, 100), (300, 150)]


def whole_gram(X, y):
    """Return [X y]'[X y] as whole numbers, with their denominator."""
    data = np.column_stack([X, y])
    if data.dtype.kind == "i":
        matrix = fmpz_mat(data.tolist())
        return (matrix.transpose() * matrix).tolist(), 1
    entries = [fmpq(*Fraction(repr(x)).as_integer_ratio()) for x in data.ravel().tolist()]
    matrix, scale = fmpq_mat(*data.shape, entries).numer_denom()
    return (matrix.transpose() * matrix).tolist(), scale**2


def solve_afresh(X, y, steps):
    """Return the breakpoint that ends each segment, given its signed support and its event."""
    (gram, scale), lams = whole_gram(X, y), []
    for support, signs, variable, side in steps:
        block = fmpz_mat([[gram[i][j] for j in support] for i in support])
        sides = fmpz_mat([[gram[i][-1], sign] for i, sign in zip(support, signs, strict=True)])
        line = block.solve(sides)
        if variable in support:
            place = support.index(variable)
            lams.append(line[place, 0] / line[place, 1] / scale)
        else:
            level, slope = (fmpq_mat([[gram[variable][j] for j in support]]) * line).entries()
            lams.append((gram[variable][-1] - level) / (side - slope) / scale)
    return lams


def compare(name, X, y):
    path = compute_path(X, y, exact=True)
    events = {event.lam: event for event in path.events}
    steps = [
        (
            segment.support,
            segment.signs,
            events[segment.low].variables[0],
            events[segment.low].signs[0],
        )
        for segment in path.segments[:-1]
    ]
    assert solve_afresh(X, y, steps) == [fmpq(lam.p, lam.q) for lam in path.breakpoints[1:-1]]
    rival = best_time(lambda: solve_afresh(X, y, steps))
    ours = best_time(lambda: compute_path(X, y, exact=True).breakpoints)
    whole = best_time(lambda: compute_path(X, y, exact=True).coefs)
    print_row(name, len(path.breakpoints), 1e3 * rival, 1e3 * ours, rival / ours, 1e3 * whole)


def textbook_examples():
    print_header("example: path, solution and proof", "ms")
    names = ["identical_columns", "rank_deficient", "dependent_but_unique"]
    problems = {name: tuple(getattr(textbook, name)()) for name in names}
    problems["three_covariates(13/20)"] = (textbook.three_covariates(Fraction(13, 20)),)
    for name, inputs in problems.items():

        def solve(inputs=inputs):
            path = compute_path(*inputs)
            assert path.verify().ok and path.at(1).objective.is_number and path.events

        print_row(name, 1e3 * best_time(solve, 0.1))
    c = sympy.Symbol("c")
    arguments = textbook.three_covariates(c), c, (0, 1 / sympy.sqrt(2))
    assert len(regimes(*arguments)) == 3
    print_row("regimes of three_covariates(c)", 1e3 * best_time(lambda: regimes(*arguments), 0.2))


def worst_cases(largest):
    print_header("worst case, p", "breakpoints", "s")
    for p in sorted({min(6, largest), min(9, largest), largest}):
        example, began = textbook.worst_case(p), time.perf_counter()
        count = len(compute_path(*example, progress=False).breakpoints)
        assert count == (3**p + 1) // 2
        print_row(p, count, time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worst-case", type=int, default=12, help="the largest p")
    largest = parser.parse_args().worst_case
    textbook_examples()
    print()
    compute_path(np.eye(100), np.arange(100.0))  # loads the compiled engine
    print_header("design", "breakpoints", "fresh solves, ms", "ours, ms", "ratio", "with coefs, ms")
    for n, p in SHAPES:
        rng = np.random.default_rng(0)
        compare(f"integers {n}x{p}", rng.integers(-9, 10, (n, p)), rng.integers(-99, 100, n))
    if "HOMOTOPY_DATA" in os.environ:
        compare("diabetes64", *load("diabetes64"))
    print()
    worst_cases(largest)


if __name__ == "__main__":
    main()
