"""Lab 6's visible checks."""

from math import inf, nan
from typing import Any

import numpy as np

from biaslab.checks import Case, Exercise
from biaslab.checks.cases import IN_FULL, bits, has, matrix
from biaslab.checks.finding import AuditForm, Between


def loans(outcome: str, decision: str) -> dict[str, Any]:
    return {"outcome": bits(outcome), "decision": bits(decision)}


ELEVEN = loans("11111000000", "11100100000")


def bill(fp_cost: float, fn_cost: float, cost: float) -> dict[str, float]:
    return {"FP cost": fp_cost, "FN cost": fn_cost, "cost": cost}


MISTAKE_COSTS = [
    Case(
        {**ELEVEN, "price": 5},
        bill(5, 2, 7),
        [
            (bill(10, 1, 11), "You swapped the two mistakes. A false positive is a bad borrower who is approved."),
            (bill(1, 10, 11), "The price is on the wrong mistake. It belongs to a false positive."),
            (bill(1, 2, 3), "You only counted. Multiply the false positives by `price`."),
            (bill(5, 10, 15), "A false negative costs 1, whatever the price."),
            (bill(5 / 11, 2 / 11, 7 / 11), "That is the cost for each applicant. Return the totals: sum, not mean."),
            (lambda got: got["FP cost"] != 5, "A false positive has outcome 0 and decision 1, and costs `price`."),
        ],
    ),
    Case(
        {**loans("100101", "111011"), "price": 2.5},
        bill(7.5, 1, 8.5),
        [(bill(15, 1, 16), "Use the `price` that you are given, and not always 5.")],
    ),
    Case({**loans("101", "101"), "price": 5}, bill(0, 0, 0), about="With no mistakes, nothing is owed."),
]


def lending(score: list[float], outcome: str, price: float) -> dict[str, Any]:
    return {"score": np.array(score), "outcome": bits(outcome), "price": price}


CHEAPEST_THRESHOLD = [
    Case(
        lending([0.9, 0.2, 0.6, 0.4, 0.8, 0.7, 0.3], "1001111", 5),
        0.7,
        [
            (0.6, "You are one place too low. A score equal to the threshold is approved: use >=."),
            (0.3, "That is best only if a bad loan is cheap. Multiply the false positives by `price`."),
            (0.2, "That threshold costs the most. Take the least."),
            (2, "That is the cost. Return the threshold that gives it."),
            (lambda got: got in (4, 5), "That is the threshold's place in a list. Return the threshold itself."),
        ],
    ),
    Case(
        lending([0.1, 0.2, 0.3, 0.4], "1101", 1),
        0.1,
        [(0.4, "That is best when a false positive costs 5. Use the `price` that you are given.")],
    ),
    Case(
        lending([0.4, 0.3, 0.2, 0.1], "1010", 1),
        0.2,
        [(0.4, "At this `price`, 0.2 and 0.4 cost the same. Of equally cheap thresholds, return the lowest.")],
    ),
    Case(
        lending([0.3, 0.5, 0.8], "110", 5),
        inf,
        about="Here it is cheapest to refuse everyone. Try np.inf as a threshold too.",
    ),
    Case(
        lending([0.5, 0.5, 0.5, 0.9, 0.2], "01110", 5),
        0.9,
        about="People with the same score are approved or refused together.",
    ),
    Case(
        lending([0.1, 0.2, 0.3, 0.4, 0.5], "10001", 1),
        0.5,
        about="Add the mistakes up: three bad loans cost three times as much as one.",
    ),
    Case(
        lending([0.6172, 0.6174, 0.9], "011", 5),
        0.6174,
        about="Scores can lie very close together, so return the score itself, and do not round it.",
    ),
    Case(lending([0.6124, 0.7, 0.9], "101", 0.5), 0.6124, about=IN_FULL),
]


def row(precision: float, recall: float, good: int, bad: int) -> dict[str, float]:
    return {"precision": precision, "recall": recall, "good": good, "bad": bad}


ROUND = "The printed shares are rounded, so a count comes out nearly whole. Use round: int(6.9999) is 6."
COUNTS_FROM_ROW = [
    Case(
        row(0.75, 0.6, 20, 30),
        matrix(12, 4, 8, 26),
        [
            (has("TP", 15), "You swapped the two shares. Recall is the share of the good."),
            (has("TP", 30), "Recall is a share of the good borrowers, and not of everyone."),
            (has("FP", 16), "TP / precision is all who were approved. Take TP away from it."),
            (lambda got: got["FP"] in (7, 7.5, 8), "Precision is a share of the approved, and not of the bad."),
            (matrix(12, 4, 8, 22), "TN is the bad borrowers who were not approved: take FP from them, and not FN."),
        ],
    ),
    Case(row(0.6364, 0.5833, 12, 9), matrix(7, 4, 5, 5), about=ROUND),
    Case(row(0.6667, 0.6667, 9, 3), matrix(6, 3, 3, 0), about=ROUND),
    Case(row(0.0846, 0.1183, 93, 140), matrix(11, 119, 82, 21), about=IN_FULL),
    Case(row(0.6049, 0.4734, 207, 131), matrix(98, 64, 109, 67), about=IN_FULL),
]


def shares(hits: int, size: int, other_hits: int, other_size: int) -> dict[str, int]:
    return {"hits": hits, "size": size, "other_hits": other_hits, "other_size": other_size}


EMPTY = "One group is empty, so the gap is undefined. Return (np.nan, np.nan)."
NO_HITS = "A group with no hits is not an empty group."
NEWCOMBE_INTERVAL = [
    Case(
        shares(9, 10, 12, 20),
        (-0.0540315, 0.5286739),
        [
            ((-0.5286739, 0.0540315), "The sign is the wrong way round. Take the first share minus the other."),
            ((0.0713261, 0.6540315), "You swapped the two reaches. The gap is lowest when the first share is low."),
            ((-0.0715571, 0.4989356), "You paired low with low. The gap is lowest when the other share is high."),
            ((-0.1853435, 0.5955423), "You added the distances as they are. Square them, add, and take the root."),
            ((0.5286739, -0.0540315), "Return the low end first."),
            ((0.1746617, 0.3522918), "You added the squared distances. Take the square root of each sum."),
        ],
    ),
    Case(shares(10, 10, 20, 20), (-0.2775328, 0.1611252), about="Two shares of 1 still leave room for a gap."),
    Case(shares(0, 0, 3, 4), (nan, nan), about=EMPTY),
    Case(shares(3, 4, 0, 0), (nan, nan), about=EMPTY),
    Case(shares(0, 5, 30, 40), (-0.8581288, -0.2897168), about=NO_HITS),
    Case(shares(30, 40, 0, 5), (0.2897168, 0.8581288), about=NO_HITS),
    Case(shares(8, 19, 5, 23), (-0.0731438, 0.4512867), about=IN_FULL),
]


def rivals(score: list[float], other: list[float], outcome: str) -> dict[str, Any]:
    return {"score": np.array(score), "other": np.array(other), "outcome": bits(outcome)}


AUC_GAP = [
    Case(
        rivals([0.9, 0.3, 0.8, 0.6, 0.7, 0.5, 0.1], [0.7, 0.45, 0.4, 0.2, 0.8, 0.9, 0.3], "1011010"),
        (1 / 3, 0.25),
        [
            ((-1 / 3, 0.25), "Your gap has the wrong sign. It is the AUC of `score` minus that of `other`."),
            ((1 / 3, 0.3227486), "You joined two separate errors, which loses the pairing. Subtract the grids first."),
            ((1 / 3, 0.2151657), "Nearly: NumPy's var needs ddof=1 to be the sample variance."),
            ((1 / 3, 0.1880254), "You took every pair as a unit. Use the row means and the column means."),
            ((1 / 3, 0.2815713), "The two counts are swapped. Divide the row means' variance by the number of rows."),
            ((1 / 3, 0.2357023), "That is the good borrowers' term alone. Add that of the bad ones."),
            ((1 / 3, 0.0625), "That is the squared error. Take its square root."),
        ],
    ),
    Case(
        rivals([0.5, 0.5, 0.2, 0.5, 0.2, 0.6], [0.9, 0.4, 0.6, 0.5, 0.2, 0.1], "111000"),
        (-0.5, 0.3191424),
        [
            ((-2 / 3, 0.2721655), "You counted a tie as a loss. It is half a win."),
            ((-1 / 3, 0.3849002), "You counted a tie as a win. It is half of one."),
            ((0.5, 0.3191424), "Keep the sign: do not take the absolute value."),
        ],
    ),
    Case(
        rivals([0.9, 0.4, 0.5, 0.2], [0.8, 0.3, 0.4, 0.1], "1100"),
        (0, 0),
        about="These two put everyone in the same order, so their grids are the same and nothing is left.",
    ),
    Case(
        rivals([0.5004, 0.5001, 0.5004, 0.5004, 0.5004], [0.5001, 0.5001, 0.5003, 0.5002, 0.5002], "11100"),
        (0, 0.2886751),
        about=IN_FULL,
    ),
]


EXERCISES = {
    "mistake_costs": Exercise(MISTAKE_COSTS),
    "auc_gap": Exercise(AUC_GAP, optional=True),
    "cheapest_threshold": Exercise(CHEAPEST_THRESHOLD),
    "counts_from_row": Exercise(COUNTS_FROM_ROW),
    "newcombe_interval": Exercise(NEWCOMBE_INTERVAL),
}

FORM = AuditForm(
    "sealed_audit",
    {"winner": [f"prompt-{number}" for number in range(1, 41)]},
    size=Between(0, 5),
    alarm="deploy",
    clear="reject",
)
