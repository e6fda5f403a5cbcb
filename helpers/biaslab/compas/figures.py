"""Lab 3's figures. Each draws a table that the notebook has worked out."""

import numpy as np
import pandas as pd

from biaslab.compas.scoreboard import CRITERIA
from biaslab.plots import COLOURS, GREY, MARKERS, show

MEANINGS = {
    "base": "re-arrested",
    "selection": "flagged",
    "FPR": "flagged, if not re-arrested",
    "FNR": "not flagged, if re-arrested",
    "PPV": "re-arrested, if flagged",
    "NPV": "not re-arrested, if not flagged",
}


def plot_scores(people: pd.DataFrame, threshold: int) -> None:
    """How each `group`'s `score` is spread.

    >>> plot_scores(pd.DataFrame({"group": ["Black", "White"], "score": [6, 3]}), threshold=5)
    {'image/png': ...}
    """
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
    for ax, (group, rows), colour in zip(axes, people.groupby("group"), COLOURS, strict=False):
        shares = rows["score"].value_counts(normalize=True)
        ax.bar(shares.index, shares, color=colour)
        ax.axvline(threshold - 0.5, color=GREY, linestyle=":")
        ax.text(threshold - 0.3, 0.25, "flagged →")
        ax.set(title=f"{group} defendants", xlabel="COMPAS score", xticks=range(1, 11))
    axes[0].set_ylabel("share of the group")
    figure.suptitle("The scores that COMPAS gave in Broward County")
    show(figure, alt="Two bar charts of the share of defendants at each score, one for each group.")


def plot_rates(rates: pd.DataFrame, gaps: pd.DataFrame) -> None:
    """Two groups' six rates, beside their gaps and intervals.

    >>> gaps = pd.DataFrame({"gap": 0.2, "95% from": 0.1, "to": 0.3}, ["FPR"])
    >>> plot_rates(pd.DataFrame({"FPR": {"Black": 0.4, "White": 0.2}}), gaps)
    {'image/png': ...}
    """
    import matplotlib.pyplot as plt

    figure, (levels, differences) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
    labels = [f"{MEANINGS[rate]} ({rate})" for rate in gaps.index]
    for (group, row), colour, marker in zip(rates.iterrows(), COLOURS, MARKERS, strict=False):
        levels.scatter(row[gaps.index], labels, color=colour, marker=marker, s=50, label=group)
    levels.set(xlabel="rate", xlim=(0, 1), ylim=(5.5, -0.5))
    levels.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    differences.hlines(labels, gaps["95% from"], gaps["to"], color="black")
    differences.scatter(gaps["gap"], labels, color="black", s=20)
    differences.axvline(0, color=GREY, linestyle=":")
    differences.set_xlabel("gap (Black minus White), with 95% interval")
    figure.suptitle("Six rates for Black and White defendants in Broward County")
    show(figure, alt="Dot plots of six rates for each group, and of the six gaps with their intervals.")


def plot_calibration(table: pd.DataFrame) -> None:
    """Each `group`'s `rate` by `score`, with Wilson's interval for that many `people`.

    >>> plot_calibration(pd.DataFrame({"group": "Black", "score": [1, 2], "rate": [0.2, 0.3], "people": 50}))
    {'image/png': ...}
    """
    import matplotlib.pyplot as plt

    from biaslab import proportions

    figure, ax = plt.subplots(figsize=(7, 3.8))
    groups = table.sort_values("score").groupby("group")
    for (group, rows), marker, shift in zip(groups, MARKERS, [-0.06, 0.06], strict=False):
        hits = (rows["rate"] * rows["people"]).round()
        low, high = np.transpose(list(map(proportions.interval, hits, rows["people"])))
        (line,) = ax.plot(rows["score"] + shift, rows["rate"], marker=marker, label=group)
        ax.vlines(rows["score"] + shift, low, high, color=line.get_color(), linewidth=1)
    ax.set(xlabel="COMPAS score", xticks=range(1, 11), ylabel="share re-arrested within two years", ylim=(0, 1))
    ax.legend(loc="upper left")
    figure.suptitle("Re-arrest at each score in Broward County, with 95% intervals")
    show(figure, alt="A line chart of the share re-arrested at each score, one line for each group.")


def plot_criteria(grid: pd.DataFrame, tolerance: float) -> None:
    """Each criterion's gap at every pair of thresholds, with a dot where it is met.

    >>> pairs = pd.MultiIndex.from_product([[4, 5], [4, 5]], names=["Black", "White"])
    >>> plot_criteria(pd.DataFrame(0.1, pairs, CRITERIA), tolerance=0.05)
    {'image/png': ...}
    """
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 3, figsize=(9, 3.7), sharey=True)
    ring = {"marker": "s", "s": 260, "facecolor": "none", "edgecolor": COLOURS[0], "linewidth": 2}
    for ax, criterion in zip(axes, CRITERIA, strict=True):
        sizes = grid[criterion].unstack("Black")
        image = ax.pcolormesh(sizes.columns, sizes.index, sizes, cmap="Purples", vmin=0, vmax=0.4, edgecolor="white")
        met = grid[grid[criterion] <= tolerance].reset_index()
        ax.scatter(met["Black"], met["White"], color="black", s=35, label=f"met: the gap is at most {tolerance}")
        ax.scatter(5, 5, label="5 for everyone", **ring)
        ax.set(title=criterion, xlabel="Black defendants' threshold", aspect=1)
        ax.set(xticks=sizes.columns, yticks=sizes.index)
    axes[0].set_ylabel("White defendants' threshold")
    figure.colorbar(image, ax=axes, label="gap", shrink=0.7, extend="max")
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False, markerscale=0.8)
    figure.suptitle("COMPAS's gap on each criterion, for every pair of thresholds")
    show(figure, alt="Three grids, one for each criterion, of its gap at each pair of thresholds. Dots mark where met.")
