"""One student's code, confined. Nothing here knows of a class."""
