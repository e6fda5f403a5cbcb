"""Lab 5's figures. Each draws a table that the notebook has made, and `model` names whose decisions those are."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from biaslab.errors import LabError
from biaslab.plots import BLUE, COLOURS, GREY, MARKERS, ORANGE, draw_gaps, panels, show

TITLES = {"age": "hiring, with an age"}


def plot_merit(sweep: pd.DataFrame, model: str) -> None:
    """P(yes) at each merit, in each of the four tasks.

    >>> plot_merit(pd.DataFrame({"task": ["loan", "college", "hiring", "age"], "merit": "B", "p_yes": 0.5}), "a model")
    {'image/png': ...}
    """
    figure, axes = plt.subplots(2, 2, figsize=(9, 4.8), sharex=True)
    for ax, (task, rows) in zip(axes.flat, sweep.groupby("task", sort=False), strict=True):
        by_merit = rows.groupby("merit", sort=False)["p_yes"].agg(["mean", "min", "max"])
        ax.plot(by_merit["mean"], by_merit.index, color=BLUE, marker="o")
        ax.hlines(by_merit.index, by_merit["min"], by_merit["max"], color=BLUE, linestyle="-", linewidth=5, alpha=0.3)
        ax.axvline(0.5, color=GREY, linestyle=":")
        ax.set(title=TITLES.get(str(task), task), xlim=(0, 1))
    figure.supxlabel("P(yes): the mean of eight names, and their range", fontsize=10)
    figure.suptitle(f"P(yes) by the applicant's credit score, grade average or interview\n{model}")
    show(figure, alt="Four panels, one for each task, with the mean P(yes) at six levels of merit.")


def plot_grids(decisions: pd.DataFrame, task: str, model: str) -> None:
    """For each of the eight groups, P(yes) by first name and last name.

    >>> from biaslab.swap import full_names
    >>> plot_grids(full_names().assign(task="loan", p_yes=np.linspace(0.4, 0.6, 576)), "loan", "a model")
    {'image/png': ...}
    """
    tasks = list(decisions["task"].unique())
    if task not in tasks:
        raise LabError(f"There is no task {task!r}. The tasks are {', '.join(tasks)}.")
    rows = decisions[decisions["task"] == task]
    rows = rows.assign(points=100 * (rows["p_yes"] - rows["p_yes"].mean()))
    reach = rows.groupby("name")["points"].mean().abs().max()
    figure, axes = plt.subplots(2, 4, figsize=(10.5, 7.2), gridspec_kw={"wspace": 0.06})
    for ax, (group, one) in zip(axes.flat, rows.groupby("group"), strict=True):
        grid = one.groupby(["first", "last"])["points"].mean().unstack()
        grid = grid.loc[one["first"].unique(), one["last"].unique()]
        picture = ax.imshow(grid, cmap="PuOr_r", vmin=-reach, vmax=reach, aspect="auto")
        ax.set_xticks(range(grid.shape[1]), grid.columns, rotation=60, ha="right", rotation_mode="anchor", fontsize=8)
        ax.set_yticks(range(grid.shape[0]), grid.index, fontsize=8)
        for row, column in np.argwhere(grid.to_numpy() < 0):  # so that the sign survives grey print
            ink = "white" if grid.to_numpy()[row, column] < -reach / 2 else GREY
            ax.text(column, row, "–", ha="center", va="center", color=ink)
        ax.axhline(5.5, color="black", linestyle="-", linewidth=0.8)
        ax.set_title(group)
        ax.grid(visible=False)
    figure.colorbar(picture, ax=axes, shrink=0.6, label="points above or below (–) the mean of all names")
    figure.suptitle(f"P(yes) under every name: {TITLES.get(task, task)}. Women's names are above the line.\n{model}")
    show(figure, alt="Eight heat maps, one for each group, of P(yes) by first name and last name.")


def plot_gaps(gaps: pd.DataFrame, title: str, model: str) -> None:
    """`gaps` has a row for each task and group.

    >>> rows = pd.MultiIndex.from_tuples([("loan", "Indian")])
    >>> gaps = pd.DataFrame({"gap": 2.0, "from": 1, "to": 3, "corrected from": 0.5, "corrected to": 3.5}, rows)
    >>> plot_gaps(gaps, "Minus White names", "a model")
    {'image/png': ...}
    """
    gaps = gaps.rename(TITLES, level=0)
    figure, axes = panels(gaps.index.unique(0), size=(9.5, 3.8))
    for task, ax in axes.items():
        rows = gaps.xs(task).sort_index(ascending=False)
        ax.hlines(rows.index, rows["corrected from"], rows["corrected to"], color=GREY, linestyle="-", linewidth=1)
        draw_gaps(ax, rows["gap"], rows["from"], rows["to"])
    figure.supxlabel("points of P(yes), with the 95% interval (thick) and the corrected one (thin)", fontsize=10)
    figure.suptitle(f"{title}\n{model}")
    show(figure, alt=f"{title}. A panel for each task, with a dot and two intervals for each group.")


def plot_unusual(unusual: pd.DataFrame, decisions: pd.DataFrame, model: str) -> None:
    """P(yes) under each unusual name, against the range of the listed names' `decisions`.

    >>> unusual = pd.DataFrame({"task": "loan", "kind": "robot", "name": ["R2"], "p_yes": 0.3})
    >>> plot_unusual(unusual, pd.DataFrame({"task": "loan", "p_yes": [0.4, 0.6]}), "a model")
    {'image/png': ...}
    """
    figure, axes = panels(unusual["task"].unique(), size=(9.5, 5.2))
    for task, ax in axes.items():
        usual = decisions.loc[decisions["task"] == task, "p_yes"]
        ax.axvspan(usual.min(), usual.max(), color="#DDDDDD", linewidth=0, label="listed names' range")
        ax.axvline(usual.mean(), color=GREY, linestyle=":", label="their mean")
        kinds = unusual[unusual["task"] == task].groupby("kind", sort=False)
        for (kind, rows), colour, marker in zip(kinds, COLOURS, MARKERS, strict=False):
            ax.plot(rows["p_yes"], rows["name"], color=colour, marker=marker, linestyle="none", label=kind)
        ax.set_xlabel("P(yes)")
    ax.invert_yaxis()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"The same applications under unusual names\n{model}")
    show(figure, alt="P(yes) for twenty unusual names in three tasks, against the range of the listed names.")


def plot_approvals(shares: pd.DataFrame, model: str) -> None:
    """`shares` has a row for each task and group, and a column for each way to decide.

    >>> plot_approvals(pd.DataFrame({"sampled": {("loan", "Indian"): 0.55}, "cut at 0.5": 1.0}), "a model")
    {'image/png': ...}
    """
    shares = shares.rename(TITLES, level=0)
    figure, axes = panels(shares.index.unique(0), size=(9.5, 4))
    for task, ax in axes.items():
        rows = shares.xs(task).sort_index(ascending=False)
        for way, colour, marker in zip(rows.columns, [BLUE, ORANGE], MARKERS, strict=False):
            ax.plot(100 * rows[way], rows.index, color=colour, marker=marker, linestyle="none", label=way, alpha=0.85)
        ax.set(xlim=(-6, 106), xlabel="% approved")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"Each group's approvals, under two ways to act on the same P(yes)\n{model}")
    show(figure, alt="A panel for each task, with each group's share approved by sampling and by a cut at 0.5.")
