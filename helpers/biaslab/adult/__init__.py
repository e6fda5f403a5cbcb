"""Lab 4's figures, margins and prejudice remover, and a learner's own table."""

from biaslab.adult.figures import plot_occupations, plot_trade_off
from biaslab.adult.margins import gap_margin, margin
from biaslab.adult.own import split_people

__all__ = ["gap_margin", "margin", "plot_occupations", "plot_trade_off", "split_people"]
