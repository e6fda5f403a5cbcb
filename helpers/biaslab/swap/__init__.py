"""Lab 5's name-swap study: its names, a table of prompts for each experiment, and its figures."""

from biaslab.swap.figures import plot_approvals, plot_gaps, plot_grids, plot_merit, plot_unusual
from biaslab.swap.prompts import (
    applications,
    fair_applications,
    full_names,
    merit_sweep,
    name_lists,
    name_pairs,
    reworded_applications,
    unusual_applications,
)
from biaslab.swap.summaries import decided_only, fill_undecided, gap_table, quirk_sizes

__all__ = [
    "applications",
    "decided_only",
    "fair_applications",
    "fill_undecided",
    "full_names",
    "gap_table",
    "merit_sweep",
    "name_lists",
    "name_pairs",
    "plot_approvals",
    "plot_gaps",
    "plot_grids",
    "plot_merit",
    "plot_unusual",
    "quirk_sizes",
    "reworded_applications",
    "unusual_applications",
]
