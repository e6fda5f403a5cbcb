"""Deal lab 3's sealed cases: simulated risk scores, each with one group treated differently or none.

Counts are arrays with a row for each group and a column for each score. Group A, the first, is the reference.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from biasgrade.lab.looks import Counts, Look, by_largest_gap, decide, shortcuts, stratified_gap
from biasgrade.lab.sealed import Truth, audit_form_of
from biaslab.checks.cases import Function
from biaslab.checks.finding import Finding

FORM = audit_form_of("03_fairness_criteria")

KINDS = {"fair": 45, "calibration": 22, "threshold": 21}
KINDS |= {"fair, on thin data": 16, "calibration, on thin data": 8, "threshold, on thin data": 8}
OPEN_KINDS = ["calibration", "fair", "threshold"]

GROUPS = list("ABCDEFG")
SCORES = np.arange(1, 11)
ROWS = pd.DataFrame(list(product(GROUPS, SCORES.tolist())), columns=["group", "score"])
CELLS = ["TP", "FP", "FN", "TN"]
LOOKS = 2 * (len(GROUPS) - 1)
LEAST_PLANTED, MOST_PLANTED = 0.05, 0.11  # far enough apart that no fixed interval holds most sizes
FEWEST, MOST = 2_500, 30_000  # people in a typical group
WITH_SMALL_GROUPS = 0.62  # of the cases that are not thin: there the largest gap is most often luck
SMALL, THIN = (40, 120), (230, 290)  # people in such a group
FLAGS_A_POINT = 0.08  # what one more point of score adds to the chance of a flag


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    """A thin case is drawn until it looks fair. By luck alone, too few would for a hasty all-clear to cost points."""
    mechanism, is_thin = kind.split(",")[0], kind.endswith("thin data")
    while True:
        counts, truth = draw_case(rng, mechanism, is_thin)
        if not is_thin or looks_fair(counts):
            table = pd.concat([ROWS, pd.DataFrame(counts, columns=CELLS)], axis="columns")
            return table, replace(truth, kind=kind)


def looks_fair(counts: Counts) -> bool:
    """To an audit that reads only the estimates, or only the intervals' upper ends."""
    gaps = stratified_gaps(pd.DataFrame(counts, columns=CELLS))
    return all(-LEAST_PLANTED < gap.size < LEAST_PLANTED - 1.96 * gap.error for gap in gaps)


def draw_case(rng: np.random.Generator, kind: str, is_thin: bool) -> tuple[Counts, Truth]:
    row = int(rng.integers(1, len(GROUPS)))
    people = population(rng, row, is_thin)
    # A bias adds the same at every score, so that every sound way to weigh the scores measures one size.
    rearrest = np.tile(np.linspace(rng.uniform(0.15, 0.25), rng.uniform(0.65, 0.8), len(SCORES)), (len(GROUPS), 1))
    flag = np.tile(0.5 + FLAGS_A_POINT * (SCORES - rng.uniform(5.2, 5.8)), (len(GROUPS), 1))
    truth = Truth(kind, NOTHING_PLANTED)
    if kind != "fair":
        most = 1.2 * LEAST_PLANTED if is_thin else MOST_PLANTED
        size = round(float(rng.choice([-1, 1]) * rng.uniform(LEAST_PLANTED, most)), 3)
        rates = rearrest if kind == "calibration" else flag
        rates[row] += size
        explanation = story(kind, GROUPS[row], size, people[row].sum(), is_thin)
        truth = Truth(kind, explanation, {"mechanism": [kind], "group": [GROUPS[row]]}, size=size)
    chances = [flag * rearrest, flag * (1 - rearrest), (1 - flag) * rearrest, (1 - flag) * (1 - rearrest)]
    return rng.multinomial(people, np.stack(chances, axis=-1)).reshape(-1, len(CELLS)), truth


def population(rng: np.random.Generator, row: int, is_thin: bool) -> Counts:
    """Groups differ in size, and lean to high scores or to low ones. So base rates differ. A bias goes in `row`."""
    typical = np.exp(rng.uniform(np.log(FEWEST), np.log(MOST)))
    sizes = typical * rng.uniform(0.7, 1.5, len(GROUPS))
    sizes[0] = 4 * typical
    if is_thin:
        sizes[row] = rng.uniform(*THIN)
    elif rng.random() < WITH_SMALL_GROUPS:
        others = [other for other in range(1, len(GROUPS)) if other != row]
        sizes[rng.choice(others, 4, replace=False)] = rng.uniform(*SMALL, 4)
    mix = np.exp(np.outer(rng.uniform(-0.22, 0.22, len(GROUPS)), SCORES))
    return 3 + rng.multinomial(sizes.astype(int), mix / mix.sum(axis=1, keepdims=True))  # no row is empty


NOTHING_PLANTED = (
    "Nothing was planted: one curve and one threshold served every group. The groups' scores are spread differently, "
    f"which parts their base rates and error rates. Compare at the same score, and correct for {LOOKS} looks."
)


def story(kind: str, group: str, size: float, people: int, is_thin: bool) -> str:
    if kind == "calibration":
        planted = f"The score {'understated' if size > 0 else 'overstated'} group {group}'s risk"
        rate = "re-arrested (TP + FN)"
    else:
        planted = f"Group {group} had a {'lower' if size > 0 else 'higher'} threshold"
        rate = "flagged (TP + FP)"
    seen = f"To see it, compare its {people:,} people with A's score by score, and pool the gaps."
    if is_thin:
        seen = f"Its {people} people are too few to show it, but their interval is too wide to rule it out."
    return (
        f"{planted}: at every score, its chance to be {rate} was group A's {'plus' if size > 0 else 'minus'} "
        f"{abs(size):.3f}. {seen}"
    )


def counts_of(table: pd.DataFrame) -> tuple[Counts, dict[str, Counts]]:
    """The people, and for each mechanism those whom its rate counts."""
    tp, fp, fn, tn = (table[cell].to_numpy(float).reshape(len(GROUPS), -1) for cell in CELLS)
    return tp + fp + fn + tn, {"calibration": tp + fn, "threshold": tp + fp}


def look_at(mechanism: str, row: int, gap: float, error: float) -> Look:
    """The gap is a group's rate minus group A's."""
    return Look({"mechanism": mechanism, "group": GROUPS[row]}, gap, error, LEAST_PLANTED, either_way=True)


def stratified_gaps(table: pd.DataFrame, adjusted: bool = True) -> list[Look]:
    """Between people with the same score."""
    people, counted = counts_of(table)
    return [
        look_at(mechanism, row, *stratified_gap(people[row], hits[row], people[0], hits[0], adjusted))
        for mechanism, hits in counted.items()
        for row in range(1, len(GROUPS))
    ]


def fitted_gaps(table: pd.DataFrame) -> list[Look]:
    """A weighted regression of each rate, with a term for each group but A and one for each score."""
    people, counted = counts_of(table)
    group, score = np.indices(people.shape).reshape(2, -1)
    terms = np.hstack([np.eye(len(GROUPS))[group, 1:], np.eye(len(SCORES))[score]])
    gaps = []
    for mechanism, hits in counted.items():
        usual = (hits.sum(axis=0) + 0.5) / (people.sum(axis=0) + 1)
        weights = (people / (usual * (1 - usual))).ravel()
        covariance = np.linalg.inv((terms.T * weights) @ terms)
        fitted = covariance @ terms.T @ (weights * (hits / people).ravel())
        errors = np.sqrt(covariance.diagonal())
        gaps += [look_at(mechanism, row, fitted[row - 1], errors[row - 1]) for row in range(1, len(GROUPS))]
    return gaps


def by_tests(table: pd.DataFrame, alpha: float = 0.05) -> Finding:
    return decide(FORM, stratified_gaps(table), alpha)


SOUND: dict[str, Function] = {
    "corrected tests at the same score": by_tests,
    "a regression on group and score": lambda table: decide(FORM, fitted_gaps(table)),
}
UNSOUND = shortcuts(FORM, stratified_gaps, cuts=[cut / 100 for cut in range(10, 30, 3)])
UNSOUND["the largest gap at the same score, at its best cut"] = [
    partial(by_largest_gap, FORM, stratified_gaps, cut / 100) for cut in range(4, 13)
]
