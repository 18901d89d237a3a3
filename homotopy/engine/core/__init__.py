"""The derivation: the pivot, the ratio test and the choice of direction, with no tolerance."""
