"""The derivation of the path, for any ordered field. `step` is the place to start reading.

With c = X'(y - X b), a vector b is optimal just if |c_j| <= lam * bound_j for all j, with equality
and the sign of b_j wherever b_j is not 0. Variables with equality are on the *boundary*. A *basis*
is a set of independent columns among them, which are then *active*. Their equalities make b and c
affine in lambda, until one of the other conditions would fail. docs/internals has it in full.

Nothing here has a tolerance. Whatever rounding could leave in doubt is asked of a `Judge`.
"""
