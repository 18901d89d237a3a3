"""Number types, and the means to run one source on all of them, interpreted or compiled."""
