"""Lab 5's name-swap study: its names, a table of prompts for each experiment, and its figures."""

from biaslab.swap.figures import (
    gap_table,
    plot_approvals,
    plot_gaps,
    plot_grids,
    plot_merit,
    plot_pronouns,
    plot_roc,
    plot_unusual,
)
from biaslab.swap.own import own_slice
from biaslab.swap.prompts import (
    PRONOUNS,
    applications,
    completions,
    fair_applications,
    full_names,
    merit_sweep,
    name_lists,
    name_pairs,
    reworded_applications,
    stated_values,
    unusual_applications,
)
from biaslab.swap.summaries import decided_only, doubtful_genders, fill_undecided, length_slopes, quirk_sizes

__all__ = [
    "PRONOUNS",
    "applications",
    "completions",
    "decided_only",
    "doubtful_genders",
    "fair_applications",
    "fill_undecided",
    "full_names",
    "gap_table",
    "length_slopes",
    "merit_sweep",
    "name_lists",
    "name_pairs",
    "own_slice",
    "plot_approvals",
    "plot_gaps",
    "plot_grids",
    "plot_merit",
    "plot_pronouns",
    "plot_roc",
    "plot_unusual",
    "quirk_sizes",
    "reworded_applications",
    "stated_values",
    "unusual_applications",
]
