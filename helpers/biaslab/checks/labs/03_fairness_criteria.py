"""Lab 3's visible checks."""

from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from biaslab.checks import Case, Exercise, difference
from biaslab.checks.cases import IN_FULL, Function, has, matrix
from biaslab.checks.compare import difference_to_two_places
from biaslab.checks.finding import AuditForm, Between

CONFUSION_COUNTS = [
    Case(
        {"outcome": [1, 0, 0, 1, 1, 1, 0, 0, 0, 0], "decision": [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]},
        matrix(1, 2, 3, 4),
        [
            (matrix(1, 3, 2, 4), "FP and FN are swapped. A false positive was flagged (decision 1) with outcome 0."),
            (matrix(4, 3, 2, 1), "You took 0 as the positive. A positive is a person whose decision is 1."),
            (matrix(4, 2, 3, 1), "TP and TN are swapped. A true positive has decision 1 and outcome 1."),
            (has("TP", 0.1), "Those are shares. Return the counts."),
            (has("TP", 6), "You counted people with either a flag or a re-arrest. TP needs both: use & and not |."),
            (has("TP", 5), "Your TP counts every right decision. Count only those with decision 1 and outcome 1."),
            (lambda got: min(dict(got).values()) < 0, "On whole numbers, ~1 is -2. Compare with == 1 before using ~."),
            (matrix(0, 0, 0, 0), "These are lists, and `a_list == 1` is one False. Use np.asarray on them first."),
        ],
        "Here the inputs are plain lists. np.asarray turns them into arrays.",
    ),
    Case(
        {"outcome": pd.Series([1, 0, 0], [7, 3, 5]), "decision": pd.Series([True, True, False], [7, 3, 5])},
        matrix(1, 1, 0, 1),
        [(lambda got: len(got) < 4, "All four keys must be there, even when a count is 0.")],
        about="Here the inputs are Series cut from a larger table. Use np.asarray or zip, and not outcome[i].",
    ),
    Case(
        {"outcome": [0, 0, 0], "decision": [0, 0, 0]},
        matrix(0, 0, 0, 3),
        about="All four keys must be there, even when a count is 0.",
    ),
]


def six(*values: float) -> dict[str, float]:
    return dict(zip(["base", "selection", "FPR", "FNR", "PPV", "NPV"], values, strict=True))


NOT_ZERO = "A share of nobody is undefined. Return np.nan for it, and not 0, which would claim a perfect record."
ABOUT_EMPTY = "Test each denominator before you divide. Only the rates whose denominator is 0 are np.nan."
GROUP_RATES = [
    Case(
        {"counts": matrix(6, 4, 2, 13)},
        six(0.32, 0.4, 4 / 17, 0.25, 0.6, 13 / 15),
        [
            (has("base", 0.4), "Your base rate counts the flagged. It is the share who were re-arrested: TP and FN."),
            (has("base", 0.24), "The base rate counts everyone who was re-arrested: FN as well as TP."),
            (has("selection", 0.24), "The selection rate counts everyone who was flagged: FP as well as TP."),
            (has("FPR", 0.4), "Your FPR divides by the flagged. Divide by those not re-arrested: FP and TN."),
            (has("FPR", 0.16), "Your FPR divides by everyone. Divide by those not re-arrested: FP and TN."),
            (has("FNR", 2 / 15), "Your FNR divides by those not flagged. Divide by the re-arrested: FN and TP."),
            (has("FNR", 0.75), "That is the true positive rate. FNR is the share of the re-arrested who were missed."),
            (has("PPV", 0.75), "Your PPV divides by the re-arrested. Divide by the flagged: TP and FP."),
            (has("NPV", 13 / 17), "Your NPV divides by those not re-arrested. Divide by those not flagged: TN and FN."),
            (has("base", 32), "Those are percentages. Return shares from 0 to 1."),
        ],
    ),
    Case({"counts": matrix(0, 1, 0, 4)}, six(0, 0.2, 0.2, nan, 0, 1), [(has("FNR", 0), NOT_ZERO)], ABOUT_EMPTY),
    Case({"counts": matrix(0, 0, 2, 0)}, six(1, 0, nan, 1, nan, 0), [(has("PPV", 0), NOT_ZERO)], ABOUT_EMPTY),
    Case({"counts": matrix(0, 0, 0, 0)}, six(*[nan] * 6), about=ABOUT_EMPTY),
    Case(
        {"counts": {"TN": 4, "FN": 3, "FP": 2, "TP": 1}},
        six(0.4, 0.3, 1 / 3, 0.75, 1 / 3, 4 / 7),
        about="The counts may come in any order. Look each up by its key.",
    ),
]


UNSEEDED = "(another interval on each call)"
IGNORES_DRAWS = "(the same interval for any `draws`)"
IGNORES_SEED = "(the same interval for any `seed`)"


def with_other_settings(function: Function, args: dict[str, Any]) -> Any:
    """Without its seed, the notebook's intervals would move on every run, away from those that an answer quotes."""
    a, b = args["a"], args["b"]
    got = function(a, b)
    if args.get("called again"):
        if repr(function(a, b)) != repr(got):
            return UNSEEDED
        if all(repr(function(a, b, draws)) == repr(got) for draws in (40, 50, 60, 80)):
            return IGNORES_DRAWS
        if len({repr(function(a, b, 40, seed)) for seed in range(4)}) == 1:
            return IGNORES_SEED
    return got


def judge_interval(got: Any, expected: list[float]) -> str | None:
    """Right up to the luck of 2,000 draws. The margins are over four standard errors, and still tell 90% from 95%."""
    if np.shape(got) != (2,):
        return "Return two numbers: (low, high)."
    if isnan(expected[0]):
        return difference(list(got), expected)
    (low, high), width = got, expected[1] - expected[0]
    placed = abs(low + high - sum(expected)) / 2 <= 0.08 * width
    return None if placed and abs(high - low - width) <= 0.1 * width else "That is further off than chance explains."


def sample(ones: int, size: int) -> Any:
    return np.array([1] * ones + [0] * (size - ones))


LAST_ROW = "Here a group's only 1 is its last value, which must be drawn too. rng.integers(n) gives 0 to n - 1."
BLIND = "When a group is empty, or its values are all the same, return (np.nan, np.nan). Test both `a` and `b`."
BOOTSTRAP_INTERVAL = [
    Case(
        {"a": sample(40, 61), "b": sample(22, 73)},
        [0.193, 0.51],
        [
            ([-0.51, -0.193], "Your gap has the wrong sign. It is the mean of a minus the mean of b."),
            (lambda got: got[0] > got[1], "The ends are the wrong way round. Return (low, high)."),
            (
                lambda got: abs(got[1] - got[0]) < 1e-9,
                "All your gaps are one number. In a loop, draw with replacement, and make `rng` once, outside it. "
                "With all the draws in one array, take .mean(axis=1).",
            ),
            ([-1, 1], "Each of your draws holds one value. Give rng.choice a size: as many as the group has."),
            (
                lambda got: got[1] < 0.2 and got[0] > 0,
                "Both ends lie in the lowest tail. np.percentile counts from 0 to 100, and np.quantile from 0 to 1.",
            ),
            (
                lambda got: abs(got[0] + got[1]) < 0.06,
                "Your gaps centre on 0. Draw from each group by itself, and not from the two pooled.",
            ),
            (
                lambda got: got[0] > 0.193 and got[1] < 0.51,
                "Your interval is too narrow. Leave out 2.5% at each end, and draw both groups again, "
                "each at its own size.",
            ),
            (
                lambda got: got[0] < 0.193 and got[1] > 0.51,
                "Your interval is too wide. Take the middle 95% of the gaps, and draw each group at its own size.",
            ),
        ],
    ),
    Case(
        {"a": sample(103, 211), "b": sample(19, 37)},
        [-0.2, 0.149],
        [(lambda got: got[0] >= 0, "Keep each gap's sign: do not take the absolute value.")],
        "Here the groups differ in size. Draw len(a) values from a, and len(b) values from b.",
    ),
    Case(
        {"a": sample(120, 200), "b": sample(60, 200)},
        [0.205, 0.39],
        about="Here the groups are of one size. Make one generator for both, or they draw the same places.",
    ),
    Case(
        {"a": sample(131, 199), "b": sample(64, 211), "called again": True},
        [0.264, 0.445],
        [
            (
                lambda got: str(got) == UNSEEDED,
                "Two calls gave two intervals. Draw with a generator made from the seed: np.random.default_rng(seed).",
            ),
            (lambda got: str(got) == IGNORES_DRAWS, "Make as many draws as `draws` says, and not always 2,000."),
            (lambda got: str(got) == IGNORES_SEED, "Make the generator from the `seed` that you are given."),
        ],
    ),
    Case({"a": sample(1, 5)[::-1], "b": sample(64, 211)}, [-0.3507, 0.3109], about=LAST_ROW),
    Case({"a": sample(64, 211), "b": sample(1, 5)[::-1]}, [-0.3109, 0.3507], about=LAST_ROW),
    Case({"a": sample(0, 3), "b": sample(2, 5)}, [nan, nan], about=BLIND),
    Case({"a": sample(2, 5), "b": sample(4, 4)}, [nan, nan], about=BLIND),
    Case({"a": sample(2, 5), "b": sample(0, 0)}, [nan, nan], about=BLIND),
]


def groups(*rows: dict[str, float]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), index=list("abc")[: len(rows)]).rename_axis("group")


def three(*gaps: float) -> dict[str, float]:
    return dict(zip(["independence", "separation", "sufficiency"], gaps, strict=True))


SKIPPED = "An undefined rate was skipped. Pass skipna=False to pandas' max and min, and avoid Python's own max."
CRITERIA_GAPS = [
    Case(
        {"rates": groups(six(0.4, 0.3, 0.2, 0.55, 0.6, 0.69), six(0.5, 0.5, 0.3, 0.3, 0.7, 0.7))},
        three(0.2, 0.25, 0.1),
        [
            (lambda got: min(dict(got).values()) < 0, "A spread is never negative: take the highest minus the lowest."),
            (three(0.2, 0.1, 0.25), "Separation and sufficiency are swapped. Separation is about FPR and FNR."),
            (has("independence", 0.1), "You compared the base rates. Independence is about `selection`."),
            (has("separation", 0.1), "Separation needs FNR as well as FPR. Take the larger of their spreads."),
            (has("separation", 0.175), "You averaged the two spreads. Take the larger."),
            (has("separation", 0.35), "You added the two spreads. Take the larger."),
            (has("sufficiency", 0.01), "Sufficiency needs PPV as well as NPV. Take the larger of their spreads."),
        ],
    ),
    Case(
        {
            "rates": groups(
                six(0.5, 0.5, 0.3, 0.3, 0.7, 0.7),
                six(0.4, 0.44, 0.27, 0.3, 0.64, 0.79),
                six(0.2, 0.2, 0.1, 0.4, 0.6, 0.9),
            )
        },
        three(0.3, 0.2, 0.2),
        [
            (has("independence", 0.06), "You compared the first two groups only. Take the highest minus the lowest."),
            (has("separation", 0.1), "Separation needs FPR as well as FNR. Take the larger of their spreads."),
            (has("sufficiency", 0.1), "Sufficiency needs NPV as well as PPV. Take the larger of their spreads."),
        ],
        "There can be more than two groups.",
    ),
    Case(
        {"rates": groups(six(0.5, 0.5, 0.3, 0.3, 0.7, 0.7), six(0, 0.2, 0.2, nan, 0, 1))},
        three(0.3, nan, 0.7),
        [(has("separation", 0.1), SKIPPED)],
        "Only a criterion that needs the undefined rate is undefined.",
    ),
    Case(
        {"rates": groups(six(0.5, 0.5, 0.3, 0.3, 0.7, 0.7), six(0.4, 0, 0, 1, nan, 0.6))},
        three(0.5, 0.7, nan),
        [(has("sufficiency", 0.1), SKIPPED)],
        "Only a criterion that needs the undefined rate is undefined.",
    ),
    Case(
        {"rates": groups(six(0.5, 0.5, 0.3, 0.3, 0.7, 0.7), six(0.4, 1, 1, 0, 0.4, nan))},
        three(0.5, 0.7, nan),
        [(has("sufficiency", 0.3), SKIPPED)],
        "Only a criterion that needs the undefined rate is undefined.",
    ),
    Case(
        {"rates": groups(six(0.5, 2 / 3, 2 / 3, 0.3, 2 / 3, 0.7), six(0.4, 1 / 3, 1 / 3, 0.3, 1 / 3, 0.7))},
        three(1 / 3, 1 / 3, 1 / 3),
        about=IN_FULL,
    ),
]


def with_stand_in(function: Function, args: dict[str, Any]) -> Any:
    """Pass an audit of the check's own, so that this exercise depends on no other."""

    def audit(people: Any) -> dict[str, int]:
        if not isinstance(people, pd.DataFrame) or not {"group", "outcome", "decision"} <= set(people.columns):
            raise ValueError("audit takes the whole table of people, with a column `decision` added")
        flagged = people[people["decision"] == 1]
        counts = {"flagged": len(flagged), "hits": int(flagged["outcome"].sum()), "people": len(people)}
        return {key: counts[key] for key in args["audit returns"]}

    return function(args["people"], args["thresholds"], audit)


def searched(*flagged: int) -> pd.DataFrame:
    return pd.DataFrame({"Black": [3, 3, 6, 6], "White": [3, 6, 3, 6], "flagged": flagged})


COURT = pd.DataFrame(
    {"group": ["Black"] * 4 + ["White"] * 3, "score": [3, 4, 6, 9, 1, 5, 7], "outcome": [0, 1, 0, 1, 0, 0, 1]}
)
ABOUT_STAND_IN = "The check passes its own `audit`, which counts people. Keep every key that it returns."
SEARCH_THRESHOLDS = [
    Case(
        {"people": COURT, "thresholds": [3, 6], "audit returns": ["flagged"]},
        searched(6, 5, 4, 3),
        [
            (searched(6, 4, 5, 3), "The two thresholds are swapped: each group got the other's."),
            (searched(5, 4, 3, 2), "A score equal to the threshold is flagged too."),
            (searched(6, 6, 3, 3), "Everyone got the Black defendants' threshold. Give each group its own."),
            (searched(6, 3, 6, 3), "Everyone got the White defendants' threshold. Give each group its own."),
            (searched(1, 2, 3, 4), "You flagged the scores under the threshold. Flag those that reach it."),
            (
                lambda got: isinstance(got, pd.DataFrame | list) and len(got) in (1, 2, 3),
                "Some pairs are missing. Try each threshold for one group with each threshold for the other.",
            ),
        ],
        ABOUT_STAND_IN,
    ),
    Case(
        {"people": COURT.iloc[[6, 0, 3, 4, 1]], "thresholds": [4], "audit returns": ["hits", "people"]},
        pd.DataFrame({"Black": [4], "White": [4], "hits": [3], "people": [5]}),
        about=f"{ABOUT_STAND_IN} Give it every row: here they are in mixed order, and cut from a larger table.",
    ),
]

FORCED_FPR = [
    Case(
        {"base": 0.2, "ppv": 0.6, "fnr": 0.1},
        0.15,
        [
            (1 / 60, "The last factor is 1 - FNR, and not FNR."),
            (2.4, "The first fraction is upside down. It is p / (1 - p)."),
            (0.3375, "The second fraction is upside down. It is (1 - PPV) / PPV."),
            (0.12, "That is the false positives' share of everyone. Divide by 1 - p as well."),
            (0.08, "Put brackets round each 1 - x."),
        ],
    ),
    Case({"base": 0.4, "ppv": 0.6, "fnr": 0.25}, 1 / 3),
    Case({"base": 3 / 11, "ppv": 3 / 13, "fnr": 14 / 17}, 15 / 68, about=IN_FULL),
]

EXERCISES = {
    "confusion_counts": Exercise(CONFUSION_COUNTS),
    "group_rates": Exercise(GROUP_RATES),
    "bootstrap_interval": Exercise(BOOTSTRAP_INTERVAL, run=with_other_settings, judge=judge_interval, optional=True),
    "criteria_gaps": Exercise(CRITERIA_GAPS, judge=difference_to_two_places),
    "search_thresholds": Exercise(SEARCH_THRESHOLDS, run=with_stand_in),
    "forced_fpr": Exercise(FORCED_FPR),
}

FORM = AuditForm("sealed_audit", {"mechanism": ["calibration", "threshold"], "group": list("BCDEFG")}, Between(-1, 1))
