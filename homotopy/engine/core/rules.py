"""What tells the methods apart: which events there are, and who joins or leaves at one.

A method is a row here, and a new kind of rule is a field. Any limit must be a multiple of lambda,
since the ratio test has all limits meet at 0. A rule can remember only what a logged point holds,
since paths start again from such points.
"""

from typing import NamedTuple


class Rules(NamedTuple):
    # Zero is the limit of an active coefficient. Read by `state.set_limits` and `state.tie`.
    leaves_at_zero: bool
    # An active coefficient's limit is its present value: one that would move against its
    # correlation leaves, and keeps that value. Read by `choose_direction` and `step`.
    freezes_on_turning: bool
    # A variable that touches its bound joins even if it would fall back inside, and none leaves. So
    # this excludes the other two. Read by `direction.is_misdirected`.
    joins_on_touching: bool


METHODS = {
    "lasso": Rules(leaves_at_zero=True, freezes_on_turning=False, joins_on_touching=False),
    "lar": Rules(leaves_at_zero=False, freezes_on_turning=False, joins_on_touching=True),
    "stagewise": Rules(leaves_at_zero=False, freezes_on_turning=True, joins_on_touching=False),
}
LASSO = METHODS["lasso"]
