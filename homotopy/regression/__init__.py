"""Least squares on some of the variables, ranks, and the criteria that rest on them."""
