"""The second stage: of all solutions, the shortest."""
