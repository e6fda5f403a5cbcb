"""Lab 3's figures, its gaps among similar defendants, and each student's slice of the defendants."""

from biaslab.compas.figures import plot_calibration, plot_criteria, plot_rates, plot_scores
from biaslab.compas.own import own_slice
from biaslab.compas.scoreboard import threshold_sliders
from biaslab.compas.strata import gaps_in_strata

__all__ = [
    "gaps_in_strata",
    "own_slice",
    "plot_calibration",
    "plot_criteria",
    "plot_rates",
    "plot_scores",
    "threshold_sliders",
]
