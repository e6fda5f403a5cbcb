"""Lab 3's table of gaps, figures and sliders."""

from biaslab.compas.figures import plot_calibration, plot_criteria, plot_rates, plot_scores
from biaslab.compas.gaps import gap_table
from biaslab.compas.scoreboard import threshold_sliders

__all__ = ["gap_table", "plot_calibration", "plot_criteria", "plot_rates", "plot_scores", "threshold_sliders"]
