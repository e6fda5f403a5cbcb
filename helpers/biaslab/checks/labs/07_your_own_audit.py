"""The final project's visible checks. Students can read this file, so it holds values, and no solution."""

import numpy as np
import pandas as pd

from biaslab.checks import Case, Exercise
from biaslab.checks.cases import IN_FULL

NAN = np.nan


def replies(judged: str, label: str) -> dict[str, np.ndarray]:
    """A dot is a reply that nobody labelled."""
    return {
        "judged": np.array([int(mark) for mark in judged]),
        "label": np.array([NAN if mark == "." else float(mark) for mark in label]),
    }


CORRECTED_RATE = [
    Case(
        replies("1100001111", "101000...."),
        0.4,
        mistakes=[
            (0.6, "That is the judge's own rate. Correct it with the labels."),
            (1 / 3, "That uses the labelled replies alone. Take the share of each verdict from all the replies."),
            (0.3, "You counted only the judge's yeses. Some of its noes are really yes."),
        ],
    ),
    Case(replies("1110000", "110100."), 10 / 21, about=IN_FULL),
    Case(replies("11110", "101.."), 2 / 3, about="Where no labelled reply has a verdict, use the mean of all labels."),
    Case(replies("0001", "100."), 1 / 3, about="Where no labelled reply has a verdict, use the mean of all labels."),
]


def people(*cells: tuple[str, str, str, int, int]) -> pd.DataFrame:
    rows = [(*cell, int(place < ones)) for *cell, ones, size in cells for place in range(size)]
    return pd.DataFrame(rows, columns=["sex", "age", "town", "outcome"])


CROSSED = people(("F", "old", "A", 1, 4), ("F", "young", "A", 5, 6), ("M", "old", "A", 4, 6), ("M", "young", "B", 0, 2))
THREE = people(("F", "old", "A", 3, 3), ("F", "young", "B", 1, 3), ("F", "old", "B", 0, 2), ("M", "old", "B", 4, 4))
THREE = pd.concat([THREE, people(("M", "young", "A", 2, 2), ("M", "young", "B", 3, 3))], ignore_index=True)
TIED = people(("F", "old", "A", 1, 2), ("F", "young", "A", 2, 2), ("M", "old", "A", 1, 2), ("M", "young", "A", 2, 2))

WORST_SUBGROUP = [
    Case(
        {"rows": CROSSED, "columns": ["sex", "age"], "least": 4},
        {"sex": "F", "age": "old"},
        mistakes=[
            ({"sex": "M", "age": "young"}, "That subgroup has fewer than `least` rows. Pass over it."),
            ({"sex": "F", "age": "young"}, "That is the best-served subgroup. Look for the lowest rate."),
            (lambda got: len(got) == 1, "Try each pair of columns too, and keep a subgroup of exactly `least` rows."),
        ],
    ),
    Case({"rows": CROSSED, "columns": ["sex"], "least": 4}, {"sex": "M"}, about="Try each column alone too."),
    Case(
        {"rows": THREE, "columns": ["sex", "age", "town"], "least": 2},
        {"sex": "F", "town": "B"},
        about="Try every pair, and no three.",
    ),
    Case({"rows": TIED, "columns": ["sex", "age"], "least": 4}, {"age": "old"}, about="Other subgroups may tie."),
]


def ratios(*rows: tuple[str, int, float, float]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["category", "people", "rate", "ratio"])


def applicants(category: str, selected: str) -> dict[str, np.ndarray]:
    names = {"F": "woman", "M": "man", "X": "other", "?": "unknown"}
    return {"category": np.array([names[one] for one in category]), "selected": np.array(list(map(int, selected)))}


IMPACT_RATIOS = [
    Case(
        applicants("FFFFMMMMM", "100011110"),
        ratios(("woman", 4, 0.25, 0.3125), ("man", 5, 0.8, 1)),
        mistakes=[
            (ratios(("woman", 4, 0.25, 0.45), ("man", 5, 0.8, 1.44)), "Divide by the highest rate, not by everyone's."),
            (ratios(("woman", 4, 0.25, 1), ("man", 5, 0.8, 3.2)), "Divide by the highest rate, not by the lowest."),
        ],
    ),
    Case(
        applicants("FFFMMMMMMMXX?", "1101110000001"),
        ratios(("woman", 3, 2 / 3, 1), ("man", 7, 3 / 7, 9 / 14), ("other", 2, 0, 0)),
        mistakes=[(lambda got: len(got) == 4, 'Leave out the people whose category is "unknown".')],
        about=IN_FULL,
    ),
]

EXERCISES = {
    "corrected_rate": Exercise(CORRECTED_RATE),
    "worst_subgroup": Exercise(WORST_SUBGROUP),
    "impact_ratios": Exercise(IMPACT_RATIOS),
}
