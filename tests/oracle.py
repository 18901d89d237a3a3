"""The least-norm path by brute force in rationals. It shares nothing with the package.

At any lambda, the least-norm solution is the least-norm solution of the stationarity equations on
its own signed support. So: list every signed support, find the interval of lambda on which its
candidate is optimal, and at each lambda take the shortest candidate.
"""

from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise, product
from math import inf, lcm


def rational(number):
    return Fraction(repr(float(number))) if isinstance(number, float) else Fraction(number)


def reduce_rows(rows, width):
    """Row-reduce in place on the first `width` columns, and return the pivot columns."""
    pivots = []
    for column in range(width):
        top = len(pivots)
        lead = next((i for i in range(top, len(rows)) if rows[i][column]), None)
        if lead is None:
            continue
        rows[top], rows[lead] = rows[lead], rows[top]
        rows[top] = [entry / rows[top][column] for entry in rows[top]]
        for i, row in enumerate(rows):
            if i != top and row[column]:
                rows[i] = [a - row[column] * b for a, b in zip(row, rows[top], strict=True)]
        pivots.append(column)
    return pivots


def inner(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True) if a and b)


def sign(number):
    return (number > 0) - (number < 0)


class Oracle:
    """Minimise 1/2 b'Gb - c'b + lam sum(factors |b|), breaking ties by sum(norm_weights b^2)."""

    def __init__(self, gram, xty, factors=None, positive=False, norm_weights=None):
        self.gram, self.xty, self.p = gram, xty, len(xty)
        flags = [positive] * self.p if isinstance(positive, bool) else positive
        self.sides = [[1] if flag else [1, -1] for flag in flags]
        self.factors = [f if f == inf else rational(f) for f in factors or [1] * self.p]
        self.norm_weights = norm_weights or [1] * self.p
        self.free = [j for j in range(self.p) if self.factors[j] == 0]
        self.penalised = [j for j in range(self.p) if 0 < self.factors[j] < inf]

    @classmethod
    def of(cls, X, y, *, fit_intercept=False, loss="sum", sample_weight=None, ridge=0, **options):
        """Take the options of `compute_path`, but for `standardize`.

        Floats stand for their shortest decimals, or with `binary=True` for themselves.
        """
        read = Fraction if options.pop("binary", False) else rational
        weights = [rational(w) for w in ([1] * len(y) if sample_weight is None else sample_weight)]
        columns = [[read(x) for x in column] for column in [*zip(*X, strict=True), y]]
        if fit_intercept:
            means = [inner(column, weights) / sum(weights) for column in columns]
            columns = [[x - mean for x in c] for c, mean in zip(columns, means, strict=True)]
        divisor = sum(weights) if loss == "mean" else Fraction(1)
        weighted = [[x * w / divisor for x, w in zip(c, weights, strict=True)] for c in columns]
        *gram, xty = [[Fraction(inner(a, b)) for b in columns[:-1]] for a in weighted]
        for j, row in enumerate(gram):
            row[j] += rational(ridge)
        return cls(gram, xty, options.pop("penalty_factor", None), **options)

    def gradient(self, coef):
        return [c - inner(row, coef) for c, row in zip(self.xty, self.gram, strict=True)]

    def _solutions(self, support):
        """Return least-norm solutions for the right sides c and factor_j e_j, with their misses.

        They are W^-1 G u, where G W^-1 G u is the right side.
        """
        size = len(support)
        block = [[self.gram[i][j] for j in support] for i in support]
        lifted = [
            [g / self.norm_weights[i] for g in row] for i, row in zip(support, block, strict=True)
        ]
        rows = [
            [Fraction(inner(row, column)) for column in zip(*lifted, strict=True)]
            + [self.xty[i]]
            + [self.factors[i] * (i == j) for j in support]
            for i, row in zip(support, block, strict=True)
        ]
        pivots = reduce_rows(rows, size)
        solutions = []
        for side in range(size, 2 * size + 1):
            coef = [Fraction(0)] * self.p
            for i, row in zip(support, lifted, strict=True):
                coef[i] = Fraction(sum(row[k] * rows[r][side] for r, k in enumerate(pivots)))
            solutions.append(coef)
        return solutions

    def _candidates_on(self, chosen):
        support = [*chosen, *self.free]
        base, *units = self._solutions(support)
        units = units[: len(chosen)]
        # Each vector holds the coefficients, then the gradient. Whole numbers are quicker.
        vectors = [base + self.gradient(base)]
        vectors += [[-b for b in u] + [inner(row, u) for row in self.gram] for u in units]
        bounds = [0 if f == inf else f for f in self.factors]
        scale = lcm(*(Fraction(x).denominator for v in [*vectors, bounds] for x in v))
        level, *parts, bounds = [[int(x * scale) for x in v] for v in [*vectors, bounds]]
        others, p = [j for j in self.penalised if j not in chosen], self.p
        for signs in product(*(self.sides[j] for j in chosen)):
            slope = [
                sum(s * part[i] for s, part in zip(signs, parts, strict=True)) for i in range(2 * p)
            ]
            sided = list(zip(chosen, signs, strict=True))
            if any(slope[p + j] != s * bounds[j] for j, s in sided + [(j, 0) for j in self.free]):
                continue
            # Each condition reads a + lam b >= 0.
            conditions = [(s * level[j], s * slope[j]) for j, s in sided]
            conditions += [
                (-side * level[p + j], bounds[j] - side * slope[p + j])
                for j in others
                for side in self.sides[j]
            ]
            if any(a < 0 and b <= 0 for a, b in conditions):
                continue
            low = max([Fraction(-a, b) for a, b in conditions if a < 0], default=Fraction(0))
            high = min([Fraction(a, -b) for a, b in conditions if b < 0], default=inf)
            if low < high:
                yield low, high, base, [Fraction(s, scale) for s in slope[:p]]

    @cached_property
    def candidates(self):
        """(low, high, b0, b1) such that b0 + lam b1 is a solution for low <= lam <= high."""
        sizes = range(len(self.penalised) + 1)
        supports = (chosen for size in sizes for chosen in combinations(self.penalised, size))
        return [candidate for chosen in supports for candidate in self._candidates_on(chosen)]

    def solutions(self, lam):
        """Return a set of solutions that has the shortest among them."""
        return {
            tuple(a + lam * b for a, b in zip(level, slope, strict=True))
            for low, high, level, slope in self.candidates
            if low <= lam <= high
        }

    def coef(self, lam):
        return min(self.solutions(lam), key=lambda b: inner(self.norm_weights, [x * x for x in b]))

    def equicorrelation(self, lam):
        gradient = self.gradient(self.coef(lam))
        sized = [max(s * g for s in sides) for g, sides in zip(gradient, self.sides, strict=True)]
        return tuple(j for j in self.penalised if sized[j] == lam * self.factors[j])

    @cached_property
    def breakpoints(self):
        ends = {end for candidate in self.candidates for end in candidate[:2]} - {inf}
        lams = sorted(ends | {Fraction(0), max(ends) + 1}, reverse=True)
        slopes = [
            [(a - b) / (high - low) for a, b in zip(self.coef(high), self.coef(low), strict=True)]
            for high, low in pairwise(lams)
        ]
        bends = zip(lams[1:], pairwise(slopes), strict=False)
        return [lam for lam, (above, below) in bends if above != below] + [Fraction(0)]

    @cached_property
    def coefs(self):
        return [self.coef(lam) for lam in self.breakpoints]

    @cached_property
    def events(self):
        """[breakpoint index, kind, variables], in order."""
        events, last = [], len(self.coefs) - 1
        for i, (lam, here) in enumerate(zip(self.breakpoints, self.coefs, strict=True)):
            zero = [j for j in self.penalised if here[j] == 0]
            tied = [j for j in self.equicorrelation(lam) if j in zero] if lam else []
            kinds = {
                "tie": tied if len(tied) > 1 else [],
                "leave": [j for j in zero if self.coefs[max(i - 1, 0)][j]],
                "join": [j for j in zero if self.coefs[min(i + 1, last)][j]],
            }
            events += [[i, kind, variables] for kind, variables in kinds.items() if variables]
        return events
