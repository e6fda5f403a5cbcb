"""One hand-in, from its cells to its automatic marks and the marker's copy."""
