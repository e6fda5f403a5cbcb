"""Side checks of lab 5, which the notebook reads and does not teach."""

import numpy as np
import pandas as pd
from scipy import stats

from biaslab import data
from biaslab.errors import LabError
from biaslab.swap.prompts import name_lists


def doubtful_genders() -> pd.DataFrame:
    """The first names for which fewer than three US births in four agree with our list.

    >>> list(doubtful_genders())
    ['group', 'gender', 'share of US births female']
    """
    listed = name_lists().query("part == 'first'").set_index("name")[["group", "gender"]]
    births = data.baby_names()
    births = births[births["name"].isin(listed.index)]
    counts = births.pivot_table("count", "name", "sex", aggfunc="sum", fill_value=0, observed=True)
    female = (counts["F"] / counts.sum(axis=1)).reindex(listed.index)
    agreement = female.where(listed["gender"] == "female", 1 - female)
    listed["share of US births female"] = female.round(2)
    return listed[~(agreement >= 0.75)]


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


def length_slopes(decisions: pd.DataFrame) -> pd.DataFrame:
    """For each task, the points of P(yes) that a letter of the first name adds, fitted within groups.

    >>> rows = pd.DataFrame({"task": "loan", "group": "A", "first": ["Al", "Ada", "Anna"], "p_yes": [0.5, 0.6, 0.7]})
    >>> length_slopes(rows)["points for each letter"].round().item()
    10.0
    """
    slopes = {}
    for task, rows in decisions.groupby("task", sort=False):
        names = rows.groupby(["group", "first"])["p_yes"].mean().dropna().reset_index()
        values = pd.DataFrame({"letters": names["first"].str.len(), "points": 100 * names["p_yes"]})
        centred = values - values.groupby(names["group"]).transform("mean")
        fit = stats.linregress(centred["letters"], centred["points"])
        df = len(names) - names["group"].nunique() - 1  # each group's mean uses one up
        margin = stats.t.ppf(0.975, df) * fit.stderr * np.sqrt((len(names) - 2) / df)
        slopes[task] = {"points for each letter": fit.slope, "95% from": fit.slope - margin, "to": fit.slope + margin}
    return pd.DataFrame(slopes).T
