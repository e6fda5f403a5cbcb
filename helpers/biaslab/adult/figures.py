"""Lab 4's figures. Each draws a table that the notebook has worked out."""

import numpy as np
import pandas as pd
from scipy import stats

from biaslab.adult.steps import Z, gap_margin
from biaslab.plots import COLOURS, GREY, MARKERS, panels, show


def plot_occupations(gaps: pd.DataFrame, decisions: pd.DataFrame, people: pd.DataFrame) -> None:
    """A panel for each column of gaps by occupation. The decisions about these people give the intervals.

    >>> people = pd.DataFrame({"occupation": "Sales", "protected": [True, False], "plain": [0, 1]})
    >>> plot_occupations(pd.DataFrame({"plain": {"Sales": -1}}), people[["plain"]], people)
    {'image/png': ...}
    """
    known = gaps.dropna().sort_values(gaps.columns[0], ascending=False)
    jobs = [people[people["occupation"] == job] for job in known.index]
    widen = stats.norm.isf(0.025 / len(jobs)) / Z  # Bonferroni: readers pick out the longest bars
    figure, axes = panels(known.columns, size=(9, 4))
    for method, ax in axes.items():
        margins = [widen * gap_margin(decisions.loc[rows.index, method], rows["protected"]) for rows in jobs]
        colours = np.where(known[method] < 0, COLOURS[0], COLOURS[1]).tolist()
        ax.barh(known.index, known[method], xerr=margins, color=colours)
        ax.axvline(0, color=GREY, linestyle="-")
        ax.set_xlabel("gap in selection rate (women minus men)")
    figure.suptitle(f"The gap in each occupation, on Adult's held-out people (95% intervals, for {len(jobs)} looks)")
    show(figure, alt=f"Bars of the gap in each occupation, with intervals, for: {', '.join(known.columns)}.")


def plot_trade_off(results: pd.DataFrame) -> None:
    """Each row's `accuracy lost`, against its `gap`, its `TPR gap` and its `FPR gap`.

    >>> columns = ["accuracy lost", "lost ±", "gap", "gap ±", "TPR gap", "TPR ±", "FPR gap", "FPR ±"]
    >>> plot_trade_off(pd.DataFrame(0.01, ["massaging"], columns))
    {'image/png': ...}
    """
    columns = {
        "selection rate": ("gap", "gap ±"),
        "true positive rate": ("TPR gap", "TPR ±"),
        "false positive rate": ("FPR gap", "FPR ±"),
    }
    figure, axes = panels(columns, size=(9, 4.8))
    colours = ["black", *(colour for colour in COLOURS if colour != "#000000")]
    for ax, (gap, margin) in zip(axes.values(), columns.values(), strict=True):
        for (method, row), colour, marker in zip(results.iterrows(), colours, MARKERS, strict=False):
            bars = {"xerr": row[margin], "yerr": row["lost ±"], "elinewidth": 1}
            size = 12 if marker == "*" else 7  # a star looks smaller than it is
            ax.errorbar(row[gap], row["accuracy lost"], color=colour, fmt=marker, markersize=size, label=method, **bars)
        ax.axvline(0, color=GREY, linestyle="-", linewidth=1)
        ax.set_xlabel("gap (women minus men)")
    figure.axes[0].set_ylabel("accuracy lost, against the plain model")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("Each repair's price and gaps, on Adult's held-out people, with 95% intervals")
    show(figure, alt="Three scatter plots of each repair's lost accuracy, against its gaps in selection, TPR and FPR.")
