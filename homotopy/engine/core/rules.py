"""What tells the methods apart. A new method is a row here; a new kind of rule is a field."""

from typing import NamedTuple


class Rules(NamedTuple):
    # A coefficient that reaches zero leaves the basis. Read by `state.set_limits`.
    leaves_at_zero: bool
    # A coefficient about to move against its correlation leaves the basis, and keeps its value.
    # Read by `direction.choose_direction`.
    freezes_on_turning: bool
    # A variable that touches its bound joins, even if it would fall back inside by itself.
    # Read by `direction.is_misdirected`.
    joins_on_touching: bool


METHODS = {
    "lasso": Rules(leaves_at_zero=True, freezes_on_turning=False, joins_on_touching=False),
    "lar": Rules(leaves_at_zero=False, freezes_on_turning=False, joins_on_touching=True),
    "stagewise": Rules(leaves_at_zero=False, freezes_on_turning=True, joins_on_touching=False),
}
LASSO = METHODS["lasso"]
