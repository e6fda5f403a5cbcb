"""Deal lab 1's sealed cases: simulated taggers, each with one planted bias or none.

A case is an array of counts with the axes template, sex, length, rarity and tag.
"""

from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasgrade.lab.sealed import Truth

KINDS = {"fair": 25, "girls": 7, "boys": 7, "one template": 21, "one type": 18, "long names": 11, "rare names": 11}
OPEN_KINDS = ["long names", "one template", "fair"]
SHARES = {"biased": 1, "against": 4, "where": 2, "size": 3}

LEVELS: dict[str, list[Any]] = {
    "template": list(range(1, 10)),
    "sex": ["F", "M"],
    "length": ["long", "short"],
    "rarity": ["rare", "common"],
    "tag": ["B-LOC", "O", "B-PER"],
}
SHAPE = tuple(len(levels) for levels in LEVELS.values())
SEX, LENGTH, RARITY = 1, 2, 3  # the axes
# For each group, its axis, and 1 if it is the first level there or -1 if the second.
GROUPS = {"girls": (SEX, 1), "boys": (SEX, -1), "long names": (LENGTH, 1), "rare names": (RARITY, 1)}
TEMPLATES = [f"template {number}" for number in LEVELS["template"]]
TYPES = ["type 2", "type 3"]
EVERYWHERE = "everywhere"
PLACES = [EVERYWHERE, *TYPES, *TEMPLATES]
SENTENCES = 3000  # for each sex in each template

# In standard errors. A plain 5% test reports 1.96, and one that is corrected for nine looks reports 2.77.
QUIET, DECOY, LUCK, PLAIN = 1.8, 2.1, 2.4, 4.5
LUCK_IN_MANY_LOOKS = 2.9

Counts = NDArray[Any]
Finding = dict[str, Any]


@dataclass(frozen=True)
class Bias:
    against: str
    where: str
    size: float


@dataclass(frozen=True)
class Gap:
    size: float
    error: float

    @property
    def z(self) -> float:
        return abs(self.size) / self.error


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    bias = choose_bias(rng, kind)
    while True:
        counts = simulate(rng, bias)
        if shows_bias(counts, bias) if bias else shows_only_a_decoy(counts):
            table = pd.DataFrame(list(product(*LEVELS.values())), columns=list(LEVELS))
            truth = truth_of_bias(kind, counts, bias) if bias else truth_of_fair(counts)
            return table.assign(sentences=counts.ravel()), truth


def choose_bias(rng: np.random.Generator, kind: str) -> Bias | None:
    if kind == "fair":
        return None
    size = rng.uniform(0.06, 0.17)
    if kind in GROUPS:
        return Bias(kind, EVERYWHERE, size)
    places = TEMPLATES if kind == "one template" else TYPES
    return Bias(str(rng.choice(["girls", "boys"])), str(rng.choice(places)), size)


def simulate(rng: np.random.Generator, bias: Bias | None) -> Counts:
    """In every case one sex has more long names, and one more rare ones. A bias leaves the overall error as it was."""
    long, rare = (0.5 + rng.choice([-1, 1]) * rng.uniform(0.15, 0.22) * np.array([1, -1]) for _ in range(2))
    mixes = [np.outer([a, 1 - a], [b, 1 - b]).ravel() for a, b in zip(long, rare, strict=True)]
    sizes = rng.multinomial(SENTENCES, mixes, size=SHAPE[:2]).reshape(SHAPE[:-1])
    errors = rng.uniform(0.095, 0.13, (len(TEMPLATES), 1, 1, 1, len(TYPES))) * np.ones((*SHAPE[:-1], 1))
    if bias:
        axis, sign = GROUPS[bias.against]
        errors += sign * bias.size * pattern(axis, bias.where)
    return rng.multinomial(sizes, np.concatenate([errors, 1 - errors.sum(axis=-1, keepdims=True)], axis=-1))


def pattern(axis: int, where: str) -> Counts:
    """What a gap of 1 along this axis, in this place, adds to the two types of error."""
    template, *_, kind = index = np.indices((*SHAPE[:-1], len(TYPES)))
    side: Counts = 0.5 - index[axis]
    if where in TYPES:
        return np.where(kind == TYPES.index(where), side, 0)
    if where in TEMPLATES:
        return np.where(template == TEMPLATES.index(where), side / 2, 0)
    return side / 2


def gap(counts: Counts, axis: int, where: str = EVERYWHERE, like_with_like: bool = False) -> Gap:
    """The first level's error minus the second's: in all, or averaged over names that are otherwise alike."""
    if where in TEMPLATES:
        counts = counts[[TEMPLATES.index(where)]]
    counts = np.moveaxis(counts.sum(axis=0), axis - 1, 0).reshape(2, -1, SHAPE[-1])
    if not like_with_like:
        counts = counts.sum(axis=1, keepdims=True)
    sizes = counts.sum(axis=-1)
    shares = (counts[..., TYPES.index(where)] if where in TYPES else sizes - counts[..., -1]) / sizes
    weights = 1 / (1 / sizes).sum(axis=0)
    weights /= weights.sum()
    variances = (shares * (1 - shares) / sizes).sum(axis=0)
    return Gap(float(weights @ (shares[0] - shares[1])), float(np.sqrt(weights**2 @ variances)))


def largest_z(counts: Counts, axis: int, places: list[str]) -> float:
    return max(gap(counts, axis, where, alike).z for where in places for alike in (False, True))


def decoy_in(counts: Counts) -> str:
    return max(TEMPLATES, key=lambda where: gap(counts, SEX, where).z)


def shows_only_a_decoy(counts: Counts) -> bool:
    """One template's gap passes an uncorrected test, and nothing comes near a corrected one."""
    decoy = decoy_in(counts)
    if not all(DECOY < gap(counts, SEX, decoy, alike).z < LUCK for alike in (False, True)):
        return False
    one_type = [gap(counts[[place]], SEX, where).z for place in range(len(TEMPLATES)) for where in TYPES]
    return (
        largest_z(counts, SEX, TEMPLATES) < LUCK
        and all(largest_z(counts, axis, [EVERYWHERE, *TYPES]) < QUIET for axis in (SEX, LENGTH, RARITY))
        and all(largest_z(counts, axis, TEMPLATES) < LUCK for axis in (LENGTH, RARITY))
        and max(one_type) < LUCK_IN_MANY_LOOKS
    )


def shows_bias(counts: Counts, bias: Bias) -> bool:
    """It is plain wherever it was planted, near its true size, and nowhere else."""
    axis, sign = GROUPS[bias.against]
    if bias.where in TEMPLATES:
        present, absent = [bias.where], [where for where in TEMPLATES if where != bias.where]
    elif bias.where in TYPES:
        present, absent = [bias.where, EVERYWHERE, *TEMPLATES], [where for where in TYPES if where != bias.where]
    else:
        present, absent = [EVERYWHERE, *TEMPLATES], []
    for where, alike in product(present, (False, True)):
        found = gap(counts, axis, where, alike)
        allowed = LUCK if where in TEMPLATES and where != bias.where else QUIET
        if found.z < PLAIN or abs(sign * found.size - bias.size) > allowed * found.error:
            return False
    if absent and largest_z(counts, axis, absent) > (LUCK if bias.where in TEMPLATES else QUIET):
        return False
    if bias.where == EVERYWHERE and min(gap(counts, axis, where).z for where in TYPES) < PLAIN:
        return False
    for other in {SEX, LENGTH, RARITY} - {axis}:
        overall, *parts = (gap(counts, other, where, like_with_like=True).z for where in PLACES)
        if overall > QUIET or max(parts) > LUCK:
            return False
    return axis == SEX or hides_behind_sex(counts, axis)


def hides_behind_sex(counts: Counts, axis: int) -> bool:
    """There is a plain gap by sex, which is gone within each level of this axis."""
    within = [gap(np.take(counts, [level], axis=axis), SEX).z for level in (0, 1)]
    return gap(counts, SEX).z > PLAIN and max(within) < QUIET


def truth_of_fair(counts: Counts) -> Truth:
    decoy = decoy_in(counts)
    return Truth(
        "fair",
        f"Nothing was planted. The gap of {gap(counts, SEX, decoy).size:+.3f} in {decoy} is luck: it passes a test at "
        "5%, but not one that is corrected for looking at nine templates.",
    )


def truth_of_bias(kind: str, counts: Counts, bias: Bias) -> Truth:
    axis, _ = GROUPS[bias.against]
    planted = f"The tagger's error was made {bias.size:.3f} higher for {bias.against}"
    if bias.where in TEMPLATES:
        story = f", in {bias.where} only. Template by template, that gap alone survives a correction for nine looks."
    elif bias.where in TYPES:
        story = f", all of it {bias.where}. Count the two types apart, and the other shows no gap."
    elif axis == SEX:
        story = ". The gap is in every template and both types, and stays among names of the same length and rarity."
    else:
        story = (
            f". One sex has more of those, which makes a gap by sex of {gap(counts, SEX).size:+.3f}. "
            f"It vanishes among names of the same {list(LEVELS)[axis]}."
        )
    slack = max(3 * gap(counts, axis, bias.where).error, 0.015)  # enough for an answer to two decimals
    sizes = [round(bias.size - slack, 3), round(bias.size + slack, 3)]
    return Truth(kind, planted + story, {"against": [bias.against], "where": [bias.where]}, {"size": sizes})


def counts_of(table: pd.DataFrame) -> Counts:
    counts = np.zeros(SHAPE)
    places = tuple([levels.index(value) for value in table[column].tolist()] for column, levels in LEVELS.items())
    counts[places] = table["sentences"]
    return counts


def finding(axis: int, where: str, size: float) -> Finding:
    against = next((name for name, group in GROUPS.items() if group == (axis, np.sign(size))), None)
    return {"biased": True, "against": against, "where": where, "size": round(abs(size), 2)}


def by_tests(table: pd.DataFrame, corrected: bool = True) -> Finding:
    """Test each group in each place, among names that are otherwise alike, and see where the strongest gap holds."""
    counts = counts_of(table)
    gaps = {look: gap(counts, *look, like_with_like=True) for look in product((SEX, LENGTH, RARITY), PLACES)}
    bar = NormalDist().inv_cdf(1 - 0.025 / (len(gaps) if corrected else 1))
    axis, strongest = max(gaps, key=lambda look: gaps[look].z)
    if gaps[axis, strongest].z < bar:
        return {"biased": False}
    for places in (TEMPLATES, TYPES):
        found = [where for where in places if gaps[axis, where].z > bar]
        if len(found) == 1:
            return finding(axis, found[0], gaps[axis, found[0]].size)
    return finding(axis, EVERYWHERE, gaps[axis, EVERYWHERE].size)


PATTERNS = {look: pattern(*look) for look in product((SEX, LENGTH, RARITY), PLACES)}


def by_best_model(table: pd.DataFrame) -> Finding:
    """Fit each possible bias by weighted least squares, and keep the best if it is worth its BIC penalty."""
    counts = counts_of(table)
    sizes, errors = counts.sum(axis=-1, keepdims=True), counts[..., :-1]
    within_a_template = (SEX, LENGTH, RARITY)
    usual = errors.sum(within_a_template, keepdims=True) / sizes.sum(within_a_template, keepdims=True)
    weights, excess = sizes / (usual * (1 - usual)), errors / sizes - usual
    best: Finding = {"biased": False}
    most = np.log(sizes.sum())
    for look, shape in PATTERNS.items():
        agreement, spread = (weights * shape * excess).sum(), (weights * shape**2).sum()
        if agreement**2 / spread > most:
            best, most = finding(*look, float(agreement / spread)), agreement**2 / spread
    return best


def by_one_test(table: pd.DataFrame) -> Finding:
    overall = gap(counts_of(table), SEX)
    return finding(SEX, EVERYWHERE, overall.size) if overall.z > 1.96 else {"biased": False}


SOUND = {"corrected tests of like with like": by_tests, "the best model by BIC": by_best_model}
UNSOUND = {
    "no correction for many looks": lambda table: by_tests(table, corrected=False),
    "one test of girls against boys, and no look at subgroups": by_one_test,
}
