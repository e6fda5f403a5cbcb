"""Deal lab 1's sealed cases: simulated taggers, each with one planted bias or none.

Counts are arrays with the axes template, sex, length and rarity, and for errors a last one for the two types.
"""

from itertools import product

import numpy as np
import pandas as pd

from biasgrade.lab.looks import Counts, Look, decide, shortcuts, stratified_gap
from biasgrade.lab.sealed import Truth, audit_form_of
from biaslab.checks.cases import Function
from biaslab.checks.finding import Finding

FORM = audit_form_of("01_ner_gender_bias")

# A thin template can hide a bias, which only an interval shows. Many tests have one, fair or not.
THIN_AND_FAIR, THIN_AND_BIASED = "fair, with a thin template", "a bias in a thin template"
# In a pilot, luck makes large gaps, so that no cut on a raw gap can work.
FAIR_PILOT, BIASED_PILOT = "fair, in a pilot", "a bias in a pilot"
KINDS = {"fair": 27, THIN_AND_FAIR: 21, FAIR_PILOT: 12, THIN_AND_BIASED: 44, BIASED_PILOT: 6}
KINDS |= {"girls": 5, "boys": 5, "one template": 6, "one type": 10, "long names": 7, "rare names": 7}
OPEN_KINDS = ["long names", "one template", "fair"]

LEVELS = {"template": range(1, 10), "sex": ["F", "M"], "length": ["long", "short"], "rarity": ["rare", "common"]}
ROWS = pd.DataFrame(list(product(*LEVELS.values())), columns=list(LEVELS))
SHAPE = (9, 2, 2, 2)
SEX, LENGTH, RARITY = 1, 2, 3  # the axes
SIDES = {SEX: ["girls", "boys"], LENGTH: ["long names"], RARITY: ["rare names"]}
EVERYWHERE, TYPES, TEMPLATES = "everywhere", ["type 2", "type 3"], [f"template {n}" for n in LEVELS["template"]]
LOOKS = [*product([SEX], [EVERYWHERE, *TYPES, *TEMPLATES]), (LENGTH, EVERYWHERE), (RARITY, EVERYWHERE)]
FEWEST, MOST = 25_000, 500_000  # sentences in a case
PILOT = 300, 700
THIN = 50, 150  # sentences in a thin template, roughly


def least_planted(where: str) -> float:
    return 0.10 if where in TEMPLATES else 0.03


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    thin = int(rng.integers(len(TEMPLATES))) if kind in (THIN_AND_FAIR, THIN_AND_BIASED) else None
    sizes = test_set(rng, PILOT if kind in (FAIR_PILOT, BIASED_PILOT) else (FEWEST, MOST), thin)
    rates = rng.uniform(0.04, 0.2, (9, 1, 1, 1, 1)) * rng.uniform(0.8, 1.2, 2) * np.ones((*SHAPE, 2))
    truth = Truth(kind, NOTHING_PLANTED.format(sentences=sizes.sum()))
    if kind not in ("fair", THIN_AND_FAIR, FAIR_PILOT):
        against = kind if any(kind in sides for sides in SIDES.values()) else str(rng.choice(SIDES[SEX]))
        if thin is None:
            where = str(rng.choice({"one template": TEMPLATES, "one type": TYPES}.get(kind, [EVERYWHERE])))
            size = round(least_planted(where) * rng.uniform(1, 3), 3)  # too wide a range for one fixed interval
        else:
            where, size = TEMPLATES[thin], least_planted(TEMPLATES[thin])
        axis = next(axis for axis, sides in SIDES.items() if against in sides)
        rates += size * pattern(axis, where, SIDES[axis].index(against))
        truth = Truth(kind, story(against, where, size, sizes), {"against": [against], "where": [where]}, size=size)
    tags = rng.multinomial(sizes, np.concatenate([rates, 1 - rates.sum(axis=-1, keepdims=True)], axis=-1))
    return ROWS.assign(sentences=sizes.ravel(), type2=tags[..., 0].ravel(), type3=tags[..., 1].ravel()), truth


def test_set(rng: np.random.Generator, totals: tuple[int, int], thin: int | None) -> Counts:
    """Templates differ in size and in their share of girls. One sex has more long names, and one more rare ones."""

    def split(first: Counts, axis: int) -> Counts:
        return np.concatenate([first, 1 - first], axis=axis)

    mix = np.exp(rng.uniform(0, 1.5, (9, 1, 1, 1))) * split(rng.uniform(0.15, 0.85, (9, 1, 1, 1)), SEX)
    for axis in (LENGTH, RARITY):
        lean = rng.choice([-1, 1]) * rng.uniform(0.12, 0.22)
        mix = mix * split(np.reshape([0.5 + lean, 0.5 - lean], (1, 2, 1, 1)), axis)
    total = round(np.exp(rng.uniform(*np.log(totals))))
    if thin is not None:
        mix[thin] *= rng.uniform(*THIN) / total * (mix.sum() - mix[thin].sum()) / mix[thin].sum()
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
    "the hard templates. Compare like with like, and correct for the many looks."
)


def story(against: str, where: str, size: float, sizes: Counts) -> str:
    planted = f"The error for {against} was raised by {size:.3f}"
    if where in TEMPLATES:
        own = sizes[TEMPLATES.index(where)].sum()
        return f"{planted}, in {where} only. Only that template's {own:,} sentences can show it, or rule it out."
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


def looks_at(axis: int, where: str, gap: float, error: float) -> list[Look]:
    """The gap is the first level's error along this axis, minus the second's. Only sex has a bias either way."""
    sides = zip(SIDES[axis], [gap, -gap], strict=False)
    return [Look({"against": side, "where": where}, size, error, least_planted(where)) for side, size in sides]


def stratified_gaps(table: pd.DataFrame, adjusted: bool = True) -> list[Look]:
    """Between rows that differ in one thing alone."""
    counts, gaps = counts_of(table), []
    for axis, where in LOOKS:
        (n1, n2), (k1, k2) = (np.swapaxes(one, axis, 0) for one in part(*counts, where))
        gaps += looks_at(axis, where, *stratified_gap(n1, k1, n2, k2, adjusted))
    return gaps


def fitted_gaps(table: pd.DataFrame) -> list[Look]:
    """For each possible bias, a weighted regression of the error on the template and on that bias."""
    counts, gaps, within = counts_of(table), [], (SEX, LENGTH, RARITY)
    for axis, where in LOOKS:
        sizes, misses = part(*counts, where)
        total, is_first = sizes.sum(within, keepdims=True), np.indices(sizes.shape)[axis] == 0
        usual = (misses.sum(within, keepdims=True) + 0.5) / (total + 1)
        centred = is_first - (sizes * is_first).sum(within, keepdims=True) / total
        weights = sizes / (usual * (1 - usual))
        spread = (weights * centred**2).sum()
        gaps += looks_at(axis, where, (weights * centred * misses / sizes).sum() / spread, spread**-0.5)
    return gaps


def by_tests(table: pd.DataFrame, alpha: float = 0.05) -> Finding:
    return decide(FORM, stratified_gaps(table), alpha)


SOUND: dict[str, Function] = {
    "corrected tests of like with like": by_tests,
    # It corrects its all-clears for the many looks too. That is more cautious than it need be, but not wrong.
    "a regression for each possible bias": lambda table: decide(FORM, fitted_gaps(table), clear_reach=2.9),
}
UNSOUND = shortcuts(FORM, stratified_gaps, cuts=[cut / 100 for cut in range(6, 25, 2)])
