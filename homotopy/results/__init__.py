"""What users get back. Results are immutable, and work things out on first use."""
