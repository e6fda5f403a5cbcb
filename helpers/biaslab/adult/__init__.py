"""Lab 4's models, figures, margins and prejudice remover, and a learner's own table."""

from biaslab.adult.figures import plot_occupations, plot_trade_off
from biaslab.adult.margins import gap_margin, margin
from biaslab.adult.models import compare, logistic, new_encoder, probe
from biaslab.adult.own import split_people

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
