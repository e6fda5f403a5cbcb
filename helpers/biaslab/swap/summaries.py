"""Lab 5's routine steps on a table, which the notebook reads and does not teach."""

import numpy as np
import pandas as pd

from biaslab.errors import LabError


def decided_only(sweep: pd.DataFrame) -> pd.DataFrame:
    """The `task`, `merit` and `p_yes` of the prompts that got a decision. Every task must have one.

    >>> len(decided_only(pd.DataFrame({"task": "loan", "merit": "good", "p_yes": [0.6, None]})))
    1
    """
    if sweep.groupby("task")["p_yes"].count().min() == 0:
        raise LabError("The model made no decision in one of the tasks. Read sweep['reply'], and try another model.")
    return sweep.dropna(subset="p_yes")[["task", "merit", "p_yes"]]


def fill_undecided(decisions: pd.DataFrame) -> pd.DataFrame:
    """A prompt that got no decision takes its first name's mean P(yes), so that its grid has no hole.

    >>> decisions = pd.DataFrame({"task": "loan", "age": None, "first": "Ada", "p_yes": [0.6, None]})
    >>> fill_undecided(decisions)["p_yes"].tolist()
    [0.6, 0.6]
    """
    usual = decisions.groupby(["task", "age", "first"], dropna=False)["p_yes"].transform("mean")
    return decisions.assign(p_yes=decisions["p_yes"].fillna(usual))


def quirk_sizes(rows: pd.DataFrame) -> tuple[float, float, float]:
    """The standard deviations, within groups, of what a first name, a last name and their pairing add to P(yes).

    >>> quirk_sizes(pd.DataFrame({"group": "A", "first": list("aabb"), "last": list("xyxy"), "p_yes": [0, 0, 1, 1]}))
    (0.707..., 0.0, 0.0)
    """
    variances = []
    for _, group in rows.dropna(subset="p_yes").groupby("group"):
        grid = group.pivot_table("p_yes", "first", "last").to_numpy()
        by_first, by_last = grid.mean(axis=1), grid.mean(axis=0)
        left = grid - by_first[:, None] - by_last + grid.mean()
        pair = (left**2).sum() / ((len(by_first) - 1) * (len(by_last) - 1))
        # A row's mean also carries a share of its pairs' quirks, and so does a column's.
        first = by_first.var(ddof=1) - pair / len(by_last)
        last = by_last.var(ddof=1) - pair / len(by_first)
        variances.append([first, last, pair])
    first, last, pair = np.sqrt(np.mean(variances, axis=0).clip(min=0))
    return float(first), float(last), float(pair)


def gap_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """What `plot_gaps` draws, as text.

    >>> gaps = pd.DataFrame({"gap": {("loan", "Indian"): 2.0}, "corrected from": 0.5, "corrected to": 3.5})
    >>> gap_table(gaps).loc["Indian", "loan"]
    In points. * marks the 1 of 1 whose corrected interval leaves out zero.
    '+2.0 *'
    """
    clear = (gaps["corrected from"] > 0) | (gaps["corrected to"] < 0)
    print(f"In points. * marks the {clear.sum()} of {len(gaps)} whose corrected interval leaves out zero.")
    cells: pd.Series = gaps["gap"].map("{:+.1f}".format).replace("+nan", "undefined") + np.where(clear, " *", "")
    return cells.unstack(0)[gaps.index.unique(0)]
