"""The path tracker. It sees columns, bounds and norm weights, and knows no options or names.

    minimise 1/2 |y - X b|^2 + 1/2 sum_j ridge_j b_j^2 + lam sum_j bound_j |b_j|

`solve.trace_paths` is the way in, and `tracker` holds the main loop.
"""
