"""Lab 4's figures, margins and prejudice remover, each student's slice of the census, and a learner's own table."""

from biaslab.adult.figures import plot_occupations, plot_trade_off
from biaslab.adult.margins import gap_margin, margin, price_margins
from biaslab.adult.own import own_slice, split_people

__all__ = ["gap_margin", "margin", "own_slice", "plot_occupations", "plot_trade_off", "price_margins", "split_people"]
