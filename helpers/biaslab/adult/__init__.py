"""Lab 4's routine steps, figures and prejudice remover."""

from biaslab.adult.figures import plot_occupations, plot_trade_off
from biaslab.adult.steps import compare, gap_margin, logistic, margin, new_encoder, probe, split_people

__all__ = [
    "compare",
    "gap_margin",
    "logistic",
    "margin",
    "new_encoder",
    "plot_occupations",
    "plot_trade_off",
    "probe",
    "split_people",
]
