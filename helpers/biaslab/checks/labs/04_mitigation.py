"""Lab 4's visible checks."""

from collections.abc import Mapping
from math import nan
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks import Case, Exercise, difference
from biaslab.checks.cases import IN_FULL, bits
from biaslab.checks.compare import difference_to_two_places
from biaslab.checks.finding import AuditForm, Between


def women(sexes: str) -> Any:
    return np.array([sex == "F" for sex in sexes])


WRONG_SIGN = "The sign is the wrong way round. Take the protected group's rate minus the others'."
NO_GROUP = "One group is empty, so the gap is undefined. Return np.nan: a 0 would claim that there is no gap."
SELECTION_GAP = [
    Case(
        {"decision": bits("100011100"), "protected": women("FFFFMMMMM")},
        -0.35,
        [
            (0.35, f"{WRONG_SIGN} Do not take the absolute value."),
            (-2, "You compared the numbers selected. Groups differ in size, so compare their shares."),
            (-2 / 9, "You divided by everyone. Divide each group's count by that group's size."),
            (0.25 - 4 / 9, "You compared the protected group with everyone. Compare it with the others: ~protected."),
            (0.25 / 0.6, "That is the ratio. The gap is a difference."),
        ],
    ),
    Case({"decision": bits("0101"), "protected": women("MFMM")}, 2 / 3, [(-2 / 3, "A gap can be positive too.")]),
    *(
        Case({"decision": bits(same), "protected": women("FMM")}, 0.0, about="All were treated alike, so the gap is 0.")
        for same in ("000", "111")
    ),
    Case({"decision": bits("10"), "protected": women("MM")}, nan, about=NO_GROUP),
    Case({"decision": bits("10"), "protected": women("FF")}, nan, about=NO_GROUP),
]

STAFF = pd.DataFrame(
    {"stratum": ["clerk"] * 6 + ["cook"] * 5, "protected": women("FFMMMMFMMMM"), "decision": bits("10111011000")}
)
TOO_FEW = "Keep a stratum with too few people in the answer, and give it np.nan."
CONDITIONAL_PARITY = [
    Case(
        {"people": STAFF, "min_size": 1},
        {"clerk": -0.25, "cook": 0.75},
        [
            ({"clerk": 0.25, "cook": -0.75}, WRONG_SIGN),
            ({"clerk": 0.25, "cook": 0.75}, "Keep each gap's sign: do not take the absolute value."),
            ({"clerk": 1 / 6, "cook": 1 / 6}, "That is the overall gap. Use only the rows of each stratum."),
            ({"clerk": -2, "cook": 0}, "You compared the numbers selected. Compare each group's share."),
            ({"clerk": -0.25, "cook": nan}, "A group of exactly `min_size` people is large enough."),
            ({"clerk": nan, "cook": nan}, "Both strata are large enough here. Use the `min_size` that you are given."),
        ],
    ),
    Case(
        {"people": STAFF, "min_size": 2},
        {"clerk": -0.25, "cook": nan},
        [
            ({"clerk": -0.25, "cook": 0.75}, "Only one cook is protected. Each group needs `min_size` people."),
            ({"clerk": -0.25, "cook": 0}, f"A 0 would claim that there is no gap. {TOO_FEW}"),
            ({"clerk": -0.25}, TOO_FEW),
        ],
    ),
    Case(
        {"people": STAFF.assign(protected=~STAFF["protected"]), "min_size": 2},
        {"clerk": 0.25, "cook": nan},
        about="Test the size of the other group too, and not only that of the protected one.",
    ),
    Case(
        {"people": STAFF.iloc[[9, 0, 2, 7, 1, 5]], "min_size": 1},
        {"clerk": 0.0, "cook": nan},
        about=f"Here no cook is protected. {TOO_FEW}",
    ),
]

TEN = {"protected": women("FFFFMMMMMM"), "score": np.array([0.9, 0.2, 0.4, 0.1, 0.8, 0.5, 0.7, 0.95, 0.3, 0.6])}
NO_CHANGE = "Here M, with its sign, is 0 or less, so no label changes. If you slice, rows[-0:] is every row."
MASSAGE = [
    Case(
        {"label": bits("1000111100"), **TEN},
        bits("1010101100"),
        [
            (bits("1001101100"), "You promoted the lowest score. Promote the highest: it is the closest call."),
            (bits("1010111000"), "You demoted the highest score. Demote the lowest: it is the closest call."),
            (bits("1001111000"), "Both orders are reversed. Promote the highest scores, and demote the lowest."),
            (bits("1010111100"), "You demoted nobody. Demote M of the others, from among those with label 1."),
            (bits("1000101100"), "You promoted nobody. Promote M protected people, from among those with label 0."),
            (
                bits("1000111100"),
                "No label changed. M should be 1: mind its sign, and use round, as int(0.9999) is 0. If M is right, "
                "check where you write: np.argsort(score[rows]) gives places within `rows`, and not in `label`, "
                "and new[mask][rows] = 1 writes into a temporary copy.",
            ),
        ],
        "M is 1 here. np.argsort(score[rows]) gives places within `rows`, and not within the whole array.",
    ),
    Case(
        {"label": bits("0000111100"), **TEN},
        bits("1010100100"),
        [(bits("1000101100"), "M is 1.6 here. Round it to the nearest whole number, and do not cut it down with int.")],
    ),
    Case(
        {"label": bits("1000110010"), **TEN},
        bits("1010110000"),
        about="M is 0.6 here, which rounds to 1.",
    ),
    Case({"label": bits("0000111000"), **TEN}, bits("1000101000"), about="M is 1.2 here, which rounds to 1."),
    Case(
        {"label": bits("0100111100"), **TEN},
        bits("1100101100"),
        [(bits("1000111100"), "You demoted a protected person. Demote only from among the others.")],
    ),
    Case(
        {"label": bits("0100111000"), **TEN | {"protected": women("FFFFFMMMMM")}},
        bits("0100111000"),
        about=NO_CHANGE,
    ),
    Case({"label": bits("1100110000"), **TEN}, bits("1100110000"), about=NO_CHANGE),
    Case({"label": bits("1100000100"), **TEN}, bits("1100000100"), about=NO_CHANGE),
]


def mix(rates: list[float], shares: list[float]) -> dict[str, Any]:
    return {"rates": np.array(rates), "shares": np.array(shares)}


ZERO_LOG = "A rate of 0 or 1 makes a term 0 * log(0), which NumPy calls nan. Skip it, and keep the other term."
PREJUDICE_INDEX = [
    Case(
        mix([0.1, 0.5], [0.25, 0.75]),
        0.0718805,
        [
            (0.0490215, "You left out the second term of the bracket, the one with 1 - r."),
            (0.1037017, "You used logarithms to base 2. Use np.log."),
            (0.0944630, "Your r is the plain mean of the rates. Weight each by its share."),
            (0.2467002, "You added the brackets as they are. Multiply each by its group's share."),
            (lambda got: got < 0, "The index is never negative. In each logarithm, the group's own rate goes on top."),
        ],
    ),
    Case(mix([0.2, 0.5, 0.9], [0.5, 0.3, 0.2]), 0.1601530, about="There can be more than two groups."),
    Case(mix([0.0, 1.0], [0.5, 0.5]), 0.6931472, about=ZERO_LOG),
    Case(mix([0.0, 0.0], [0.4, 0.6]), 0.0, about=ZERO_LOG),
    Case(mix([0.49, 0.85], [8 / 11, 3 / 11]), 0.0582676, about=IN_FULL),
    Case(mix([0.06, 0.05], [7 / 11, 4 / 11]), 0.0002212, about=IN_FULL),
]


def judge_thresholds(got: Any, expected: dict[str, dict[str, float]]) -> str | None:
    """Any threshold between the last score left out and the first one selected is right."""
    if not isinstance(got, Mapping | pd.Series) or set(got.keys()) != set(expected):
        return difference(got, expected)
    for group, bounds in expected.items():
        if not isinstance(got[group], Real):
            return f"The threshold for {group!r} should be one number."
        if not bounds["above"] < got[group] <= bounds["at most"]:
            return (
                f"The threshold for {group!r} selects too {'few' if got[group] > bounds['above'] else 'many'} people."
            )
    return None


def between(**bounds: tuple[float, float]) -> dict[str, dict[str, float]]:
    return {group: {"above": low, "at most": high} for group, (low, high) in bounds.items()}


GROUP_THRESHOLDS = [
    Case(
        {
            "score": np.array([0.1, 0.4, 0.2, 0.3, 0.9, 0.5, 0.7, 0.6]),
            "group": np.array(list("FFFFMMMM")),
            "rate": 0.25,
        },
        between(F=(0.3, 0.4), M=(0.7, 0.9)),
        [
            (lambda got: got["F"] == got["M"], "Both groups have one threshold. Use only each group's own scores."),
            (
                lambda got: 0.1 < got["F"] < 0.11,
                "That is near the lowest score. np.percentile counts from 0 to 100, and np.quantile from 0 to 1.",
            ),
            (lambda got: 0.1 <= got["F"] <= 0.2, "That leaves a share `rate` below it. You want 1 - rate below it."),
            (lambda got: got["F"] == 0.3, "You are one place too low: a score equal to the threshold is selected too."),
        ],
    ),
    Case(
        {
            "score": np.array([0.8, 0.1, 0.35, 0.6, 0.3, 0.2, 0.5, 0.9]),
            "group": np.array(list("abcacbcc")),
            "rate": 0.5,
        },
        between(a=(0.6, 0.8), b=(0.1, 0.2), c=(0.35, 0.5)),
        about="The groups can have any names and sizes. Use the `rate` that you are given.",
    ),
    Case(
        {"score": np.array([0.4311, 0.4314, 0.7276, 0.7279]), "group": np.array(list("FFMM")), "rate": 0.5},
        between(F=(0.4311, 0.4314), M=(0.7276, 0.7279)),
        about="Scores can lie very close together, so do not round a threshold.",
    ),
]


EXERCISES = {
    "selection_gap": Exercise(SELECTION_GAP),
    "conditional_parity": Exercise(CONDITIONAL_PARITY, judge=difference_to_two_places),
    "massage": Exercise(MASSAGE),
    "prejudice_index": Exercise(PREJUDICE_INDEX),
    "group_thresholds": Exercise(GROUP_THRESHOLDS, judge=judge_thresholds),
}

JOBS = ["care", "catering", "design", "driving", "finance", "law", "media", "sales", "science", "teaching"]
FORM = AuditForm(
    "sealed_audit",
    {"against": ["women", "men", "career break", "everyone"], "where": ["everywhere", *JOBS]},
    size=Between(0, 1),
    alarm="fails",
    clear="holds",
)
