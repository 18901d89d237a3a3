"""The derivation of the path, for any ordered field. `loop` is the place to start reading.

Nothing here has a tolerance. Whatever rounding could leave in doubt is asked of a `Judge`.
"""
