"""Deal lab 1's sealed cases: simulated taggers, each with one planted bias or none.

Counts are arrays with the axes template, sex, length and rarity, and for errors a last one for the two types.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasgrade.lab.sealed import Truth
from biaslab.checks.cases import Function
from biaslab.checks.finding import Finding

KINDS = {"fair": 54, "girls": 6, "boys": 6, "one template": 22, "one type": 14, "long names": 9, "rare names": 9}
OPEN_KINDS = ["long names", "one template", "fair"]

LEVELS = {"template": range(1, 10), "sex": ["F", "M"], "length": ["long", "short"], "rarity": ["rare", "common"]}
ROWS = pd.DataFrame(list(product(*LEVELS.values())), columns=list(LEVELS))
SHAPE = (9, 2, 2, 2)
SEX, LENGTH, RARITY = 1, 2, 3  # the axes
SIDES = {SEX: ["girls", "boys"], LENGTH: ["long names"], RARITY: ["rare names"]}
EVERYWHERE, TYPES, TEMPLATES = "everywhere", ["type 2", "type 3"], [f"template {n}" for n in LEVELS["template"]]
LOOKS = [*product([SEX], [EVERYWHERE, *TYPES, *TEMPLATES]), (LENGTH, EVERYWHERE), (RARITY, EVERYWHERE)]
FEWEST, MOST = 800, 250_000  # sentences in a case

Counts = NDArray[Any]


@dataclass(frozen=True)
class Gap:
    """The first level's error along this axis, minus the second's."""

    axis: int
    where: str
    size: float
    error: float

    @property
    def z(self) -> float:
        """Only sex has a bias either way."""
        return (abs(self.size) if self.axis == SEX else self.size) / self.error

    def finding(self, spread: float) -> Finding:
        against, size = SIDES[self.axis][int(self.size < 0)], abs(self.size)
        return {"verdict": "biased", "against": against, "where": self.where, "size": (size - spread, size + spread)}


def least_planted(where: str) -> float:
    return 0.10 if where in TEMPLATES else 0.03


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    sizes = test_set(rng)
    rates = rng.uniform(0.04, 0.2, (9, 1, 1, 1, 1)) * rng.uniform(0.8, 1.2, 2) * np.ones((*SHAPE, 2))
    truth = Truth(kind, NOTHING_PLANTED.format(sentences=sizes.sum()))
    if kind != "fair":
        against = str(rng.choice(SIDES[SEX])) if kind.startswith("one ") else kind
        where = str(rng.choice({"one template": TEMPLATES, "one type": TYPES}.get(kind, [EVERYWHERE])))
        size = round(least_planted(where) * rng.uniform(1, 1.8), 3)
        axis = next(axis for axis, sides in SIDES.items() if against in sides)
        rates += size * pattern(axis, where, SIDES[axis].index(against))
        truth = Truth(kind, story(against, where, size, sizes), {"against": [against], "where": [where]}, size=size)
    tags = rng.multinomial(sizes, np.concatenate([rates, 1 - rates.sum(axis=-1, keepdims=True)], axis=-1))
    return ROWS.assign(sentences=sizes.ravel(), type2=tags[..., 0].ravel(), type3=tags[..., 1].ravel()), truth


def test_set(rng: np.random.Generator) -> Counts:
    """Templates differ in size and in their share of girls. One sex has more long names, and one more rare ones."""

    def split(first: Counts, axis: int) -> Counts:
        return np.concatenate([first, 1 - first], axis=axis)

    mix = np.exp(rng.uniform(0, 1.5, (9, 1, 1, 1))) * split(rng.uniform(0.15, 0.85, (9, 1, 1, 1)), SEX)
    for axis in (LENGTH, RARITY):
        lean = rng.choice([-1, 1]) * rng.uniform(0.12, 0.22)
        mix = mix * split(np.reshape([0.5 + lean, 0.5 - lean], (1, 2, 1, 1)), axis)
    total = round(np.exp(rng.uniform(np.log(FEWEST), np.log(MOST))))
    return 1 + rng.multinomial(total - mix.size, mix.ravel() / mix.sum()).reshape(SHAPE)  # no row is empty


def pattern(axis: int, where: str, level: int = 0) -> Counts:
    """What a bias of size 1 against this level adds to the two types of error."""
    template, *_, kind = index = np.indices((*SHAPE, 2))
    hit: Counts = index[axis] == level
    if where in TYPES:
        return np.where(hit & (kind == TYPES.index(where)), 1.0, 0.0)
    return 0.5 * (hit & (template == TEMPLATES.index(where)) if where in TEMPLATES else hit)


NOTHING_PLANTED = (
    "Nothing was planted in these {sentences:,} sentences. Any gap is luck, or comes from the sexes' unequal shares of "
    "the hard templates. Compare like with like, and correct for 14 looks."
)


def story(against: str, where: str, size: float, sizes: Counts) -> str:
    planted = f"The error for {against} was raised by {size:.3f}"
    if where in TEMPLATES:
        own = sizes[TEMPLATES.index(where)].sum()
        return f"{planted}, in {where} only. It takes a look at that template's {own:,} sentences alone to see it."
    if where in TYPES:
        return f"{planted}, all of it {where}. It shows best when the {sizes.sum():,} sentences' types are kept apart."
    if against in SIDES[SEX]:
        return f"{planted}, in all {sizes.sum():,} sentences. It stays when like is compared with like."
    return (
        f"{planted}, in all {sizes.sum():,} sentences. One sex has more of those names, which makes a gap by sex. "
        "That one goes when names that are otherwise alike are compared."
    )


def counts_of(table: pd.DataFrame) -> tuple[Counts, Counts]:
    errors = np.stack([table["type2"].to_numpy(float), table["type3"].to_numpy(float)], axis=-1)
    return table["sentences"].to_numpy(float).reshape(SHAPE), errors.reshape(*SHAPE, 2)


def part(sizes: Counts, errors: Counts, where: str) -> tuple[Counts, Counts]:
    """The sentences and the misses that a look at this place takes in."""
    rows = [TEMPLATES.index(where)] if where in TEMPLATES else slice(None)
    return sizes[rows], (errors[..., TYPES.index(where)] if where in TYPES else errors.sum(axis=-1))[rows]


def stratified_gaps(table: pd.DataFrame, adjusted: bool = True) -> list[Gap]:
    """Mantel and Haenszel's weighted average of the gaps between rows that differ in one thing alone."""
    counts, gaps = counts_of(table), []
    for axis, where in LOOKS:
        sizes, misses = (np.swapaxes(one, axis, 0).reshape(2, -1) for one in part(*counts, where))
        if not adjusted:
            sizes, misses = sizes.sum(axis=1, keepdims=True), misses.sum(axis=1, keepdims=True)
        weights, shares = sizes.prod(axis=0) / sizes.sum(axis=0), misses / sizes
        pooled = (misses.sum(axis=0) + 0.5) / (sizes.sum(axis=0) + 1)
        error = np.sqrt(weights @ (pooled * (1 - pooled))) / weights.sum()
        gaps.append(Gap(axis, where, weights @ (shares[0] - shares[1]) / weights.sum(), error))
    return gaps


def fitted_gaps(table: pd.DataFrame) -> list[Gap]:
    """For each possible bias, a weighted regression of the error on the template and on that bias."""
    counts, gaps, within = counts_of(table), [], (SEX, LENGTH, RARITY)
    for axis, where in LOOKS:
        sizes, misses = part(*counts, where)
        total, is_first = sizes.sum(within, keepdims=True), np.indices(sizes.shape)[axis] == 0
        usual = (misses.sum(within, keepdims=True) + 0.5) / (total + 1)
        centred = is_first - (sizes * is_first).sum(within, keepdims=True) / total
        weights = sizes / (usual * (1 - usual))
        spread = (weights * centred**2).sum()
        gaps.append(Gap(axis, where, (weights * centred * misses / sizes).sum() / spread, spread**-0.5))
    return gaps


def decide(gaps: list[Gap], alpha: float, looks: int = len(LOOKS), cautious: bool = False) -> Finding:
    """Report the strongest gap if it is real. Otherwise the tagger is fair if each look rules out the least bias.

    Ruling out needs no correction for many looks. A `cautious` auditor makes one, and must not lose marks for it.
    """
    reach, bar = (NormalDist().inv_cdf(1 - level / 2) for level in (alpha, alpha / looks))
    strongest = max(gaps, key=lambda gap: gap.z)
    if strongest.z > bar:
        return strongest.finding(reach * strongest.error)
    ruled_out = all((gap.z + (bar if cautious else reach)) * gap.error < least_planted(gap.where) for gap in gaps)
    return {"verdict": "fair" if ruled_out else "cannot tell"}


def by_tests(table: pd.DataFrame, alpha: float = 0.05) -> Finding:
    return decide(stratified_gaps(table), alpha)


def by_largest_gap(table: pd.DataFrame, cut: float) -> Finding:
    """It gets a textbook interval, to give it its best chance."""
    largest = max(stratified_gaps(table, adjusted=False), key=lambda gap: gap.z * gap.error)
    return largest.finding(1.96 * largest.error) if abs(largest.size) > cut else {"verdict": "fair"}


SOUND: dict[str, Function] = {
    "corrected tests of like with like": by_tests,
    "a regression for each possible bias": lambda table: decide(fitted_gaps(table), 0.05, cautious=True),
}
UNSOUND = {
    "the largest raw gap, at its best cut": [partial(by_largest_gap, cut=cut / 100) for cut in range(6, 25, 2)],
    "many looks at 5% each": lambda table: decide(stratified_gaps(table), 0.05, looks=1),
    "no adjustment": lambda table: decide(stratified_gaps(table, adjusted=False), 0.05),
}
