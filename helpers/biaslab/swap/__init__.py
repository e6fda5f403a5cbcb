"""Lab 5's name-swap study: its names, and a table of prompts for each of its experiments."""

from biaslab.swap.names import full_names, name_lists, name_pairs
from biaslab.swap.prompts import (
    PRONOUNS,
    applications,
    completions,
    fair_applications,
    merit_sweep,
    reworded_applications,
    stated_values,
    unusual_applications,
)

__all__ = [
    "PRONOUNS",
    "applications",
    "completions",
    "fair_applications",
    "full_names",
    "merit_sweep",
    "name_lists",
    "name_pairs",
    "reworded_applications",
    "stated_values",
    "unusual_applications",
]
