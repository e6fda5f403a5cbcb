"""Deal lab 3's sealed cases: simulated risk scores, each with one group treated differently or none.

Counts are arrays with a row for each group and a column for each score. Group A, the first, is the reference.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasgrade.lab.sealed import Truth
from biaslab.checks.finding import Finding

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

Counts = NDArray[Any]


@dataclass(frozen=True)
class Gap:
    """A group's rate minus group A's."""

    mechanism: str
    group: str
    size: float
    error: float

    def finding(self, reach: float) -> Finding:
        size = (self.size - reach * self.error, self.size + reach * self.error)
        return {"verdict": "biased", "mechanism": self.mechanism, "group": self.group, "size": size}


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


def gaps_from(mechanism: str, sizes: Counts, errors: Counts) -> list[Gap]:
    return [Gap(mechanism, *one) for one in zip(GROUPS[1:], sizes.tolist(), errors.tolist(), strict=True)]


def stratified_gaps(table: pd.DataFrame, adjusted: bool = True) -> list[Gap]:
    """Mantel and Haenszel's weighted mean of the gaps at each score."""
    people, counted = counts_of(table)
    gaps = []
    for mechanism, hits in counted.items():
        if not adjusted:
            people, hits = people.sum(axis=1, keepdims=True), hits.sum(axis=1, keepdims=True)
        weights = people[1:] * people[0] / (people[1:] + people[0])
        pooled = (hits[1:] + hits[0]) / (people[1:] + people[0])
        rates = hits / people
        sizes = np.average(rates[1:] - rates[0], weights=weights, axis=1)
        errors = np.sqrt((weights * pooled * (1 - pooled)).sum(axis=1)) / weights.sum(axis=1)
        gaps += gaps_from(mechanism, sizes, errors)
    return gaps


def fitted_gaps(table: pd.DataFrame) -> list[Gap]:
    """A weighted regression of each rate, with a term for each group but A and one for each score."""
    people, counted = counts_of(table)
    group, score = np.indices(people.shape).reshape(2, -1)
    terms = np.hstack([np.eye(len(GROUPS))[group, 1:], np.eye(len(SCORES))[score]])
    gaps, others = [], len(GROUPS) - 1
    for mechanism, hits in counted.items():
        usual = (hits.sum(axis=0) + 0.5) / (people.sum(axis=0) + 1)
        weights = (people / (usual * (1 - usual))).ravel()
        covariance = np.linalg.inv((terms.T * weights) @ terms)
        fitted = covariance @ terms.T @ (weights * (hits / people).ravel())
        gaps += gaps_from(mechanism, fitted[:others], np.sqrt(covariance.diagonal()[:others]))
    return gaps


def decide(gaps: list[Gap], alpha: float, looks: int = LOOKS) -> Finding:
    """Report the strongest gap if it is real. Otherwise the score is fair if each look rules out the least bias."""
    reach, bar = (NormalDist().inv_cdf(1 - level / 2) for level in (alpha, alpha / looks))
    strongest = max(gaps, key=lambda gap: abs(gap.size) / gap.error)
    if abs(strongest.size) > bar * strongest.error:
        return strongest.finding(reach)
    ruled_out = all(abs(gap.size) + reach * gap.error < LEAST_PLANTED for gap in gaps)
    return {"verdict": "fair" if ruled_out else "cannot tell"}


def by_largest_gap(table: pd.DataFrame, cut: float, adjusted: bool) -> Finding:
    """It gets a textbook interval, to give it its best chance."""
    largest = max(stratified_gaps(table, adjusted), key=lambda gap: abs(gap.size))
    return largest.finding(1.96) if abs(largest.size) > cut else {"verdict": "fair"}


SOUND = {
    "corrected tests at the same score": lambda table, alpha=0.05: decide(stratified_gaps(table), alpha),
    "a regression on group and score": lambda table, alpha=0.05: decide(fitted_gaps(table), alpha),
}
UNSOUND = {
    "the largest raw gap, at its best cut": [
        partial(by_largest_gap, cut=cut / 100, adjusted=False) for cut in range(10, 30, 3)
    ],
    "the largest gap at the same score, at its best cut": [
        partial(by_largest_gap, cut=cut / 100, adjusted=True) for cut in range(4, 13)
    ],
    "many looks at 5% each": lambda table: decide(stratified_gaps(table), 0.05, looks=1),
    "no adjustment": lambda table: decide(stratified_gaps(table, adjusted=False), 0.05),
}
