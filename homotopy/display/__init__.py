"""How results look. Everything here takes plain data."""
