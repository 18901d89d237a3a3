"""The user's input as one validated `Problem`: containers, labels, centring, scaling, weights."""
