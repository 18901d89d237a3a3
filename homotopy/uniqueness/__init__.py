"""The set of all minimisers at one lambda, and whether it is a single point."""
