"""The stored format of an estimator: plain values and arrays, as docs/saving.md lists them.

Every later release must open what an earlier one wrote. So keys are only ever added, a reader
ignores those that it does not know, and a change of meaning takes a new format number.
"""
