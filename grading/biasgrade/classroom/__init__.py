"""Grading a class: from the LMS's download to its upload. docs/architecture.md shows how the parts fit."""
