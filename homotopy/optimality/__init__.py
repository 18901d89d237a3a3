"""Whether a path is right: the certificate, verification in floats, and exact proof."""
