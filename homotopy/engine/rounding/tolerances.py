"""Every tolerance of the engine, with the bound behind it.

Two kinds of error meet here. The *data* were rounded to float64 before they arrived, whatever
arithmetic the engine then uses: a quantity that such rounding could move to zero is zero. The
*arithmetic* errs too, and where that could change a decision, the engine changes the arithmetic.

Columns have norms near 1, so tau^2 = 1 + trace(inv(G[A, A])) bounds the squared norm of any
regression on the active columns, and the condition number of G[A, A] up to a modest factor.
"""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

# A small problem is cheap to refine, and a tiny one cheap to redo, so they are held to more digits.
Size = Literal["tiny", "small", "large"]
# How many digits of the data count. Where that is not float64's, the numbers are taken as exact in
# all but the rank of columns, or as rounded more coarsely.
Reading = Literal["rounded", "exact", "coarse"]

EPSILON = 2.0**-52
SINGLE_EPSILON = 2.0**-23
DOUBLE_DOUBLE_EPSILON = 2.0**-102

# Columns are scaled by powers of two, to norms below the root of 2.
LONGEST_COLUMN = 1.42
# A nonzero entry is taken to be rounded as if it were larger by this share of a typical one.
LEAST_ENTRY = 0.25
# Events further apart than this, relative to lambda, are never merged if they can be resolved.
TIE_WINDOW = 2e-10
# Where they cannot, they are merged only within the likely error: the worst case over this.
WIDE_TIE = 32
# A dependent column that crosses its bound more slowly than this, relatively, was rightly tied.
SLOW_CROSSING = 1e-9
# One that rounding could put on its bound is there, if it is this near, relatively.
RIDER_WINDOW = 1e-7
# Audits do not measure the errors of slopes, and tied slots are few, so their screen is wider.
MOTION_ROOM = 16
# Standardising leaves copies with lengths that differ by a long sum's error. Up to this many times
# the data's tolerance the tracker would let one ride along with the other, so they are twins.
STRETCH_ROOM = MOTION_ROOM
# Until audits have measured them, a working set or a finer arithmetic errs by this many roundings.
FIRST_DRIFT = 128
# In a finer arithmetic a correlation with a short regression errs by fewer than this many.
OWN_ROOM = 64
# An entry of the tableau is off by at most this many roundings, times tau^2.
PIVOT_ROOM = 256
# Few regressions on the active columns are longer than this, however large tau is.
USUAL_GAIN = 1e3
# A regression is a sum of the changes that pivots make, and within this many times the largest.
GROWTH_ROOM = 8
# Where noise is bounded with USUAL_GAIN, not tau, variables this near their bounds get slots.
WIDE_BERTH = 0.05
# Limits on roundoff * tau^2 in float64: where a finer arithmetic is at hand, and where it is dear.
AMPLE, LAST_RESORT = 1e-8, 1e-4
# The limit on tau^2 in any arithmetic. Columns beyond it are dependent, for all that the data tell.
# Its grey zone begins at the second number.
DATA_LIMIT, NEAR_DATA_LIMIT = 1e26, 1e25
# A column this near the span, relative to its regression, would pass that limit by joining.
LEAST_DISTANCE = DATA_LIMIT**-0.5
# Data whose dependences hold nearly so well, but not to rounding error, are read with this error.
COARSE = 4e-12
# A column is in the grey zone within this distance of the span, or this many times its reading's.
GREY, GREY_ROOM = 4 * COARSE, 16
# Data that count as exact still take this many roundings of the arithmetic for their tolerance.
TRUSTED_ROOM = 1e7
# The largest backward error that an audit lets pass.
DRIFT = 2e-11
# A coefficient may be changed by this share of all, with no other making up for it.
HARMLESS = DRIFT / 64
# T[j, j] is at most -1/2 if j is active, and never this far below 0 if not.
ACTIVE_DIAGONAL = -1e-3
# On wide data the stagewise method closes in on an exact fit in ever shorter steps. It runs
# straight to the end once that leaves this share of |y|, and lambda is within this factor of it.
FADING, FADED_LAMBDA = 6e-11, 1e4
# Its frozen coefficients keep their errors, which no refinement removes. Relative to their size:
FROZEN_ERROR = 256 * EPSILON
# A round of refinement that moves the fit by fewer roundings than this leaves no error to speak of.
ONE_ROUND = 1e4
# A close call asks more: a move of at most SETTLED roundings, or one that leaves LEFTOVER of one.
SETTLED, LEFTOVER = 2.0, 1e-6
# The end of a path is refined if its relative error could exceed this.
POLISHED = 1e-11
# A variable joins the working set with a backward error of up to roundoff * tau^2. Refine above:
RAW_INSTALL = 1e-10
# The least-norm stage takes the tracker's coefficients to have this relative error. It is below
# DRIFT, so that a value which it explains can be set to zero without spoiling the fit.
LEAST_NORM_ERROR = 2.0**-38
# Its own equations are solved to this relative residual, which leaves that error room to spare.
LEAST_NORM_RESIDUAL = LEAST_NORM_ERROR / 256
# In units of the norm, it lets no free variable move a basic one faster than this.
LARGEST_RATE = 64.0
# If that stage puts a bend this close to a breakpoint, relatively, a finer arithmetic is asked.
SPLIT_TIE = 1e-8
# Distinct breakpoints that round to one float are moved apart by at most this, relatively.
NUDGE = 2e-14
# On a path with this many points for each variable, more than any has that was not built to be
# long, and distinct events this close, relatively, no tie can be trusted.
LONG_PATH, CROWDING = 100, 1e-11
# A lambda this close to a breakpoint, relatively, is that breakpoint.
SNAP = 1e-12


class Tolerances(NamedTuple):
    roundoff: float  # of the arithmetic
    data: float  # relative error of an input, times room for the sums that it goes through
    rank: float  # the same, where the question is whether a column is in the span of others
    floor_share: float  # of `data`, for the offsets that centring removed: no sum goes through them
    tie_window: float  # TIE_WINDOW, and what their rounding can add to it
    rider_window: float  # likewise for RIDER_WINDOW
    normwise: float  # at least as much, for bounds by norms in place of entries
    screen: float  # a slack above screen * tau * size is nonzero without further work
    distance: float  # so is a distance from the span above distance * |h|_1, for a regression h
    span: float  # rounding the data explains a squared one of up to span * |h|_1^2
    pivot: float  # one in the tableau is nonzero above pivot * tau^2
    accuracy: float  # refine a breakpoint whose relative error could exceed this
    largest_trace: float  # refinement gains a factor roundoff * tau^2 each time, so limit that
    slack: float  # refinement may stop at this many times more roundings, with digits to spare
    wide_tie: float  # the share of its uncertainty within which a tie past TIE_WINDOW stands
    frozen: float  # the error of frozen coefficients, relative to their size
    fading: float  # the share of |y| that a path with no last step may leave unfitted
    is_fine: bool  # whether the arithmetic has more digits than the data
    refuses_wide_ties: bool  # whether a tie past TIE_WINDOW is a reason to change the arithmetic


def data_tolerance(rows: int) -> float:
    """Allow a few roundings for each input, and a random walk over the rows for each sum."""
    return (8 + math.sqrt(rows) / 2) * EPSILON


@lru_cache(maxsize=16)
def choose(
    roundoff: float,
    shape: tuple[int, int],
    floor: float,
    gram: bool,
    size: Size,
    freezes: bool,
    reading: Reading,
) -> Tolerances:
    """`floor` is the most that `Design.floors` and LEAST_ENTRY add to the norm of a column."""
    rank = max(data_tolerance(shape[0]) * (4 if gram else 1), COARSE * (reading == "coarse"))
    data = max(rank * EPSILON**2, TRUSTED_ROOM * roundoff) if reading == "exact" else rank
    normwise, is_fine = 2 * data * (1 + floor), roundoff < EPSILON
    # Measured against refined values, errors stay below 3 roundoff * tau * size.
    by_measure = size == "large" and reading == "rounded" and not gram
    least = 0.0 if gram else LEAST_DISTANCE * (LONGEST_COLUMN + LEAST_ENTRY)
    distance = 8 * rank * (1 + floor) + least
    span = distance if gram else (rank * (LONGEST_COLUMN + floor)) ** 2
    floor_error = min(USUAL_GAIN * EPSILON * floor, WIDE_BERTH / 2) * (reading != "exact")
    return Tolerances(
        roundoff=roundoff,
        data=data,
        rank=rank,
        floor_share=EPSILON / data_tolerance(shape[0]),
        tie_window=TIE_WINDOW + floor_error,
        rider_window=RIDER_WINDOW + floor_error,
        normwise=normwise,
        screen=24 * EPSILON * (1 + floor) if by_measure else 4 * normwise,
        distance=distance,
        span=span,
        pivot=PIVOT_ROOM * roundoff + span + least**2,
        accuracy=0.1 if size == "large" else 1e-7,
        largest_trace=DATA_LIMIT
        if is_fine
        else (AMPLE if size == "tiny" else LAST_RESORT) / roundoff,
        slack=math.sqrt(data / roundoff) if is_fine else 1.0,
        wide_tie=0.0 if is_fine else 1 / (WIDE_TIE + floor / 8),
        frozen=FROZEN_ERROR * data / rank * freezes,
        fading=FADING * (freezes and shape[1] > shape[0]),
        is_fine=is_fine,
        refuses_wide_ties=size == "tiny" and not is_fine,
    )
