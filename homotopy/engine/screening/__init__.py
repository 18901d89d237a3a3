"""Working sets: track a few variables of a wide design, and check the rest in blocks."""
