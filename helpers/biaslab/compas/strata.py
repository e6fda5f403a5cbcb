"""Gaps between Black and White defendants who are alike in other ways."""

import numpy as np
import pandas as pd

Z = 1.96


def gaps_in_strata(people: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The gaps in base rate and FPR: overall, and among people who agree in these columns, with a 95% interval.

    >>> people = pd.DataFrame({"group": ["Black", "White"], "age": 30, "outcome": 0, "decision": [1, 0]})
    >>> gaps_in_strata(people, ["age"])["within strata"].to_dict()
    {'base': 0.0, 'FPR': 1.0}
    """
    not_rearrested = people[people["outcome"] == 0]
    found = {
        "base": _gaps(people, "outcome", columns),
        "FPR": _gaps(not_rearrested, "decision", columns),
    }
    return pd.DataFrame(found).T


def _gaps(people: pd.DataFrame, value: str, columns: list[str]) -> dict[str, float]:
    """Mantel and Haenszel's mean of the strata's gaps. A stratum that lacks either group has no weight."""
    overall = people.groupby("group")[value].mean()
    cells = people.groupby([*columns, "group"], observed=True)[value]
    rates = cells.mean().unstack("group").dropna()
    sizes = cells.size().unstack("group").dropna()
    weights = sizes["Black"] * sizes["White"] / (sizes["Black"] + sizes["White"])
    weights /= weights.sum()
    gap = (weights * (rates["Black"] - rates["White"])).sum()
    variances = (rates * (1 - rates) / sizes).sum(axis="columns")
    margin = Z * np.sqrt((weights**2 * variances).sum())
    return {
        "overall gap": overall["Black"] - overall["White"],
        "within strata": gap,
        "95% from": gap - margin,
        "to": gap + margin,
    }
