"""Lab 3's figures and sliders."""

from biaslab.compas.figures import plot_calibration, plot_criteria, plot_rates, plot_scores
from biaslab.compas.scoreboard import threshold_sliders

__all__ = ["plot_calibration", "plot_criteria", "plot_rates", "plot_scores", "threshold_sliders"]
