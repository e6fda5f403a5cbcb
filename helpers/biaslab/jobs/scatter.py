"""Make a student's scatter plot readable: each job type gets a column of its own, with its name on top."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from biaslab.plots import GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Both are in percentage points.
FAR = 30
COLUMN_WIDTH = 5
ARROW: dict[str, Any] = {"arrowstyle": "-|>", "color": "black", "linewidth": 1.2, "shrinkA": 6, "shrinkB": 8}


def spread_jobs(table: pd.DataFrame) -> pd.DataFrame:
    """Move job types sideways until their dots do not mix, and set tied dots side by side.

    The new column `moved` says how far each job type went.

    >>> spread_jobs(pd.DataFrame({"job_type": ["Legal", "Sales"], "baseline": 50, "main": 10}))["moved"].tolist()
    [-2.5, 2.5]
    """
    from sklearn.isotonic import isotonic_regression

    baselines = table.groupby("job_type")["baseline"].first().astype(float).sort_values(kind="stable")
    steps = COLUMN_WIDTH * np.arange(len(baselines))
    # Once the steps are taken off, the nearest places that keep their distance are the nearest that keep their order.
    places = isotonic_regression(baselines - steps, y_min=0, y_max=100 - steps[-1]) + steps
    spread = table["job_type"].map(dict(zip(baselines.index, places, strict=True))).astype(float)
    ties = table.groupby(["job_type", "main"])["main"]
    from_middle = ties.cumcount() - (ties.transform("size") - 1) / 2
    dot_width = COLUMN_WIDTH / max(5, ties.size().max())
    return table.assign(baseline=spread + dot_width * from_middle, moved=spread - table["baseline"])


def label_jobs(table: pd.DataFrame, ax: "Axes", arrows: bool = True) -> None:
    """Name each column of a table from `spread_jobs`. `arrows` point out any country far from the others' mean.

    >>> from matplotlib.figure import Figure
    >>> table = pd.DataFrame({"country": ["China", "India"], "job_type": "Sales", "baseline": 50, "main": [10, 90]})
    >>> label_jobs(spread_jobs(table), Figure().subplots())
    """
    import seaborn as sns

    ax.set(xlim=(-5, 105), ylim=(-5, 105), xticks=range(0, 101, 20), yticks=range(0, 101, 20))
    ax.grid(False, axis="x")
    key = "Tied dots stand side by side."
    if (moved := table["moved"].abs().max().round(6)) > 0:
        key += f" Crowded columns are moved sideways, by {np.ceil(moved):.0f} at most."
    if arrows:
        key += f"\nArrow: from the other countries' mean to one that is {FAR} points or more away."
    if ax.get_legend():
        below = {"bbox_to_anchor": (0.5, -0.13), "ncols": 5, "frameon": False, "columnspacing": 1}
        sns.move_legend(ax, "upper center", title=key, title_fontsize=9, **below)

    names = {}
    for job_type, rows in table.groupby("job_type"):
        x, percents = rows["baseline"].mean(), rows.set_index("country")["main"].astype(float)
        ax.axvspan(x - 0.45 * COLUMN_WIDTH, x + 0.45 * COLUMN_WIDTH, color=GREY, alpha=0.09, linewidth=0, zorder=0.7)
        country = str((percents - percents.mean()).abs().idxmax())
        own, others = percents[country], percents.drop(country).mean()
        names[x] = str(job_type)
        if arrows and abs(own - others) >= FAR:
            ax.annotate("", (x, own), (x, others), arrowprops=ARROW, zorder=0.9)
            ax.plot(x, own, "o", color="#FFF0B3", markersize=15, zorder=0.8)
            names[x] += f": {country} " + f"{own - others:+.0f}".replace("-", "\N{MINUS SIGN}")
    top = ax.secondary_xaxis("top")
    top.set_xticks(list(names), list(names.values()), rotation=50, ha="left", va="bottom", rotation_mode="anchor")
    top.spines["top"].set_visible(False)
