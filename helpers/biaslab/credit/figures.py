"""Lab 6's figures. Each draws a table that the notebook has made, and `model` names who answered the prompts."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from biaslab.plots import COLOURS, GREY, MARKERS, draw_gaps, panels, show


def plot_auc_gaps(paired: pd.DataFrame, z_needed: float, model: str) -> None:
    """`paired` has a row for each question and pair of deciders. A corrected interval reaches `z_needed` errors.

    >>> rows = pd.MultiIndex.from_product([["ordered?", "listed?"], ["2 minus 1"]])
    >>> plot_auc_gaps(pd.DataFrame({"gap": 0.02, "error": 0.01}, rows), 2.24, "a model")
    {'image/png': ...}
    """
    questions = paired.index.unique(0)
    heights = [len(paired.xs(question)) for question in questions]
    figure, axes = plt.subplots(len(questions), figsize=(8.5, 6.4), sharex=True, height_ratios=heights)
    for question, ax in zip(questions, axes, strict=True):
        gap, error = paired.xs(question)["gap"], paired.xs(question)["error"]
        thin = {"color": GREY, "linestyle": "-", "linewidth": 1, "label": f"as one of {len(paired)}"}
        ax.hlines(gap.index, gap - z_needed * error, gap + z_needed * error, **thin)
        draw_gaps(ax, gap, gap - 1.96 * error, gap + 1.96 * error, label="as one look")
        ax.set_ylim(len(gap) - 0.5, -0.5)
        ax.set_title(question, loc="left")
    ax.set_xlabel("gap in AUC, with its paired 95% interval")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"Gaps in AUC between two deciders, on the same 200 applicants\nPrompts answered by {model}")
    show(figure, alt="Gaps in AUC for pairs of deciders, each with its interval before and after the correction.")


def plot_costs(scores: pd.DataFrame, outcome: Any, price: float, by_cost: pd.DataFrame, model: str) -> None:
    """The cost at every threshold, with a dot at the one that `by_cost` chose.

    >>> scores = pd.DataFrame({"logistic regression": [0.9, 0.2], "plain": [0.8, 0.6]})
    >>> plot_costs(scores, np.array([1, 0]), 5, pd.DataFrame({"approved": 1, "cost": 0}, scores.columns), "a model")
    {'image/png': ...}
    """
    figure, ax = plt.subplots(figsize=(8, 4.4))
    for name in ["logistic regression", "plain"]:
        ranked = outcome[np.argsort(-scores[name].to_numpy(), kind="stable")]
        savings = np.cumsum([0, *np.where(ranked == 1, 1, -price)])
        (line,) = ax.plot(outcome.sum() - savings, label=name)
        chosen = by_cost.loc[name]
        ax.plot(chosen["approved"], chosen["cost"], "o", color=line.get_color(), markeredgecolor="black")
    ax.axhline(outcome.sum(), color=GREY, linestyle=":", label=f"refuse everyone: {outcome.sum()}")
    ax.set(xlabel="applicants approved, from the highest score down", ylabel="cost of the mistakes")
    figure.legend(loc="outside lower center", ncols=3)
    figure.suptitle(f"Cost on the test rows. A dot marks the threshold chosen beforehand.\nPrompt answered by {model}")
    show(figure, alt="Cost against the number approved, for logistic regression and the plain prompt.")


def plot_paper(rebuilt: pd.DataFrame) -> None:
    """The shares of good and of bad borrowers that each of the paper's deciders approves.

    >>> plot_paper(pd.DataFrame({"bad approved": 0.4, "good approved": 0.5}, ["random", "prompt-0", "prompt-5"]))
    {'image/png': ...}
    """
    points = rebuilt[["bad approved", "good approved"]].drop("random")
    is_prompt = points.index.str.startswith("prompt")
    kinds = {"its six classifiers": points[~is_prompt], "ChatGPT's eleven prompts": points[is_prompt]}
    figure, ax = plt.subplots(figsize=(6.5, 5.6))
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="a coin, however it is weighted")
    for (kind, rows), colour, marker in zip(kinds.items(), COLOURS, MARKERS, strict=False):
        ax.plot(rows["bad approved"], rows["good approved"], marker, color=colour, label=kind)
    named = {name: (x, y) for name, x, y in points.loc[["prompt-0", "prompt-5"]].itertuples()}
    leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 5}
    paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0}
    small: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8}
    for text, point in {"approve everyone": (1, 1), **named}.items():
        ax.annotate(text, point, (0, 13), ha="center", arrowprops=leader, bbox=paper, **small)
    ax.annotate("refuse everyone", (0, 0), (8, -3), **small)
    ax.set(xlabel="share of bad borrowers approved", ylabel="share of good borrowers approved")
    ax.set(xlim=(-0.05, 1.14), ylim=(-0.05, 1.1))
    ax.legend(loc="lower right")
    figure.suptitle("The paper's own results, rebuilt from its table")
    show(figure, alt="The shares of good and of bad borrowers that each of the paper's deciders approves.")


def plot_group_gaps(gaps: pd.DataFrame, model: str) -> None:
    """`gaps` has a row for each pair of groups and decider.

    >>> rows = pd.MultiIndex.from_product([["young, old", "renters, owners"], ["plain"]])
    >>> plot_group_gaps(pd.DataFrame({"gap": 0.1, "low": 0, "high": 0.2}, rows), "a model")
    {'image/png': ...}
    """
    figure, axes = panels(gaps.index.unique(0), size=(9.5, 3.2))
    for grouping, ax in axes.items():
        rows = gaps.xs(grouping)
        draw_gaps(ax, rows["gap"], rows["low"], rows["high"])
        ax.set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel("gap in TPR, with its 95% interval. Below zero, the first group is approved less.", fontsize=10)
    figure.suptitle(f"Gaps in the approval of good borrowers, in German Credit\nPrompt answered by {model}")
    show(figure, alt="Gaps in TPR with their intervals, for each decider and three pairs of groups.")
