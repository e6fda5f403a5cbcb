"""How lab 3 shows its results: a table of gaps, figures and sliders."""

from functools import partial

import numpy as np
import pandas as pd

from biaslab.notebook.sliders import sliders
from biaslab.plots import COLOURS, GREY, MARKERS, panels, show

CRITERIA = ["independence", "separation", "sufficiency"]
MEANINGS = {
    "base": "re-arrested",
    "selection": "flagged",
    "FPR": "flagged, if not re-arrested",
    "FNR": "not flagged, if re-arrested",
    "PPV": "re-arrested, if flagged",
    "NPV": "not re-arrested, if not flagged",
}


def ones_and_zeros(people: pd.DataFrame) -> dict[str, pd.Series]:
    """For each rate, the values whose mean it is."""
    outcome, decision = people["outcome"], people["decision"]
    return {
        "base": outcome,
        "selection": decision,
        "FPR": decision[outcome == 0],
        "FNR": 1 - decision[outcome == 1],
        "PPV": outcome[decision == 1],
        "NPV": 1 - outcome[decision == 0],
    }


def gap_table(people: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """The first `group`'s rates minus the second's, with 95% intervals. Values that are all alike give no interval.

    >>> people = pd.DataFrame({"group": list("aabb"), "outcome": [1, 0, 1, 0], "decision": [1, 1, 1, 0]})
    >>> gap_table(people, "a", "b").loc["selection"].tolist()
    [0.5, nan, nan, 2.0, 2.0]
    """
    ones, others = (ones_and_zeros(people[people["group"] == group]) for group in (first, second))
    found = {}
    for rate in ones:
        a, b = ones[rate], others[rate]
        gap, margin = a.mean() - b.mean(), np.nan
        if a.nunique() == b.nunique() == 2:
            margin = 1.96 * np.sqrt(a.var(ddof=0) / len(a) + b.var(ddof=0) / len(b))
        found[rate] = [gap, gap - margin, gap + margin, len(a), len(b)]
    columns = ["gap", "95% from", "to", f"{first} people", f"{second} people"]
    return pd.DataFrame.from_dict(found, orient="index", columns=columns)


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
    figure, axes = panels(CRITERIA, size=(9, 3.7))
    ring = {"marker": "s", "s": 260, "facecolor": "none", "edgecolor": COLOURS[0], "linewidth": 2}
    for criterion, ax in axes.items():
        sizes = grid[criterion].unstack("Black")
        image = ax.pcolormesh(sizes.columns, sizes.index, sizes, cmap="Purples", vmin=0, vmax=0.4, edgecolor="white")
        met = grid[grid[criterion] <= tolerance].reset_index()
        ax.scatter(met["Black"], met["White"], color="black", s=35, label=f"met: the gap is at most {tolerance}")
        ax.scatter(5, 5, label="5 for everyone", **ring)
        ax.set(xlabel="Black defendants' threshold", xticks=sizes.columns, yticks=sizes.index, aspect=1)
    figure.axes[0].set_ylabel("White defendants' threshold")
    figure.colorbar(image, ax=figure.axes, label="gap", shrink=0.7, extend="max")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False, markerscale=0.8)
    figure.suptitle("COMPAS's gap on each criterion, for every pair of thresholds")
    show(figure, alt="Three grids, one for each criterion, of its gap at each pair of thresholds. Dots mark where met.")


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
