"""Choose how to run the tracker, and go on in a finer arithmetic where it gives out."""
