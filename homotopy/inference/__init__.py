"""Which variables are real, and what a new response may be, when the truth is unknown."""
