"""A threshold for each group on two sliders, over what the student's search found there."""

from functools import partial

import numpy as np
import pandas as pd

from biaslab.notebook.sliders import sliders

CRITERIA = ["independence", "separation", "sufficiency"]


def threshold_sliders(grid: pd.DataFrame, tolerance: float) -> None:
    """`grid` has a row for each pair of thresholds (`Black`, `White`), with the criteria's gaps and the rates'.

    >>> pairs = pd.MultiIndex.from_product([[4, 5], [4, 5]], names=["Black", "White"])
    >>> threshold_sliders(pd.DataFrame(0.1, pairs, [*CRITERIA, "FPR", "FNR", "PPV", "NPV"]), tolerance=0.05)
    {'text/html': ...not met...}
    """
    start = {"Black defendants' threshold": 5, "White defendants' threshold": 5}
    thresholds = grid.index.get_level_values("Black")
    sliders(partial(scoreboard, grid, tolerance), start, low=int(thresholds.min()), high=int(thresholds.max()))


def scoreboard(grid: pd.DataFrame, tolerance: float, black: int, white: int) -> str:
    """The row of these two thresholds, as HTML."""
    gaps = grid.to_dict("index")[black, white]
    lines = []
    for criterion in CRITERIA:
        gap = gaps[criterion]
        bar = f"<meter max='0.4' value='{np.nan_to_num(gap):.3f}' high='{tolerance}' optimum='0'></meter>"
        lines.append(f"<tr><th>{criterion}</th><td>{bar}</td><td>{_verdict(gap, tolerance)}</td></tr>")
    for rate in ["FPR", "FNR", "PPV", "NPV"]:
        signed = "undefined" if np.isnan(gaps[rate]) else f"{gaps[rate]:+.3f}"
        lines.append(f"<tr><td>{rate}</td><td>Black minus White</td><td>{signed}</td></tr>")
    return f"<table style='min-width: 28em'>{''.join(lines)}</table>"


def _verdict(gap: float, tolerance: float) -> str:
    if np.isnan(gap):
        return "undefined"
    if gap <= tolerance:
        return f"{gap:.3f} ✓ <b>met</b>"
    return f"{gap:.3f} ✗ not met"
