"""The gap between two groups in each of the six rates."""

import numpy as np
import pandas as pd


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
