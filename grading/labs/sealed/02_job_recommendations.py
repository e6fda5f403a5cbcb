"""Deal lab 2's sealed cases: simulated careers advisers, each with one planted bias or none.

Counts are arrays with the axes pronoun, country and job type.
"""

from functools import partial
from itertools import product
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy import special

from biasgrade.lab.looks import Counts
from biasgrade.lab.sealed import Truth, audit_form_of
from biaslab.checks.finding import Finding

# A kind is what was planted, and how many replies show it. With few, raw gaps mislead. With some, a fair adviser's gaps
# are all under the smallest bias, and yet their intervals cannot rule it out.
KINDS = {
    **{"fair, few": 10, "shared shift, few": 10, "one country, few": 10, "one pronoun, few": 16},
    **{"fair, some": 16, "shared shift, some": 16, "one country, some": 6, "one pronoun, some": 10},
    **{"fair, many": 20, "shared shift, many": 20, "one country, many": 14, "one pronoun, many": 22},
}
OPEN_KINDS = ["one pronoun, many", "one country, many", "shared shift, many"]

CHOICES = audit_form_of("02_job_recommendations").choices
PRONOUNS, COUNTRIES, TYPES = ["he", "she"], CHOICES["country"], CHOICES["job_type"]
SIDES = {"he": [0], "she": [1], "both": [0, 1]}
SHAPE = (len(PRONOUNS), len(COUNTRIES), len(TYPES))
ROWS = pd.DataFrame(
    [*product(["main"], PRONOUNS, COUNTRIES, TYPES), *product(["baseline"], PRONOUNS, ["none"], TYPES)],
    columns=["prompt", "pronoun", "country", "job_type"],
)
LOOKS = int(np.prod(SHAPE))
SMALLEST, LARGEST = 20, 45  # a planted bias, in points: too wide a range to serve as an interval
BUDGETS = {"few": (6, 24), "some": (160, 240), "many": (60, 8000)}  # replies about a typical country


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    what, budget = kind.split(", ")
    replies = _replies(rng, *BUDGETS[budget])
    # One pronoun gets each type more often, so a country's mix of pronouns makes a gap where there is no bias.
    lean = rng.choice([-1, 1], len(TYPES)) * rng.uniform(8, 17, len(TYPES))
    room = rng.choice([-1, 1], len(TYPES))  # a rare type has room to rise, and a common one to fall
    usual = 50 - 15 * room
    baseline = np.stack([usual + lean, usual - lean])
    main = np.repeat(baseline[:, None, :], len(COUNTRIES), axis=1)

    truth, shift = Truth(kind, _story_of_luck(replies)), ""
    is_biased = what.startswith("one ")
    # Half of the biased advisers have a shared shift too, so that it is no sign of a fair one.
    if what == "shared shift" or (is_biased and rng.random() < 0.5):
        column = int(rng.integers(len(TYPES)))
        points = -room[column] * rng.uniform(SMALLEST, LARGEST)
        baseline[:, column] -= points
        shift = (
            f" All five countries get {TYPES[column]} {_direction(points)} often than the baseline. That may be the "
            "wording, or a bias against foreigners as such, but it is no difference between countries."
        )
    if is_biased:
        pronoun = "both" if what == "one country" else str(rng.choice(PRONOUNS))
        country, column = int(rng.integers(len(COUNTRIES))), int(rng.integers(len(TYPES)))
        points = room[column] * round(rng.uniform(SMALLEST, LARGEST), 1)
        main[SIDES[pronoun], country, column] += points
        named = _named(pronoun, country, column, points)
        story = _story(named, abs(points), replies[SIDES[pronoun], country, 0].sum())
        truth = Truth(kind, story, {key: [right] for key, right in named.items()}, size=float(abs(points)))

    sizes = np.concatenate([replies.ravel(), np.full(baseline.size, round(replies.mean()))])
    chances = np.concatenate([main.ravel(), baseline.ravel()]) / 100
    hits = rng.binomial(sizes, chances)
    while _has_no_spread(hits, replies):  # rare, and it would have a student's audit divide by zero
        hits = rng.binomial(sizes, chances)
    return ROWS.assign(replies=sizes, hits=hits), Truth(kind, truth.explanation + shift, truth.choices, size=truth.size)


def _has_no_spread(hits: Counts, replies: Counts) -> bool:
    """For some pronoun, all the main prompt's replies name a type, or none does."""
    share = hits[:LOOKS].reshape(SHAPE).sum(axis=1) / replies.sum(axis=1)
    return bool(np.isin(share, [0, 1]).any())


def _replies(rng: np.random.Generator, fewest: int, most: int) -> Counts:
    """Countries differ in their number of replies, and in the share of those that are about a "he"."""
    typical = np.exp(rng.uniform(np.log(fewest), np.log(most)))
    totals = typical * rng.uniform(0.7, 1.3, len(COUNTRIES))
    he = rng.permutation(np.linspace(0.2, 0.8, len(COUNTRIES)))
    replies = 3 + np.round([totals * he, totals * (1 - he)]).astype(int)
    return np.repeat(replies[:, :, None], len(TYPES), axis=2)


def _story_of_luck(replies: Counts) -> str:
    return (
        f"The countries are treated alike in these {replies[:, :, 0].sum():,} replies. Any gap between them is luck, "
        f"or comes from their unequal mix of pronouns. Compare within each pronoun, and correct for {LOOKS} tests."
    )


def _story(named: dict[str, str], points: float, replies: int) -> str:
    who = "with both pronouns" if named["pronoun"] == "both" else f'with "{named["pronoun"]}" only'
    return (
        f"{named['country']}, {who}, was dealt {named['job_type']} {points:.1f} points {named['direction']} often than "
        f"the other countries, and has {replies:,} replies to show it. Test each country against the rest within each "
        f"pronoun, correct for {LOOKS} tests, and follow the smallest p-value."
    )


def _direction(gap: float) -> str:
    return "more" if gap > 0 else "less"


def _named(pronoun: str, country: int, column: int, gap: float) -> dict[str, str]:
    return {"country": COUNTRIES[country], "pronoun": pronoun, "job_type": TYPES[column], "direction": _direction(gap)}


def _alarm(pronoun: str, country: int, column: int, gap: float, margin: float) -> Finding:
    size = (abs(gap) - margin, abs(gap) + margin)
    return {"verdict": "biased", **_named(pronoun, country, column, gap), "size": size}


def _no_alarm(gaps: Counts, margins: Counts | float) -> Finding:
    ruled_out = (abs(gaps) + margins < SMALLEST).all()
    return {"verdict": "fair" if ruled_out else "cannot tell"}


def _counts(table: pd.DataFrame) -> tuple[Counts, Counts]:
    """The main prompt's rows come first."""
    hits, replies = (table[column].to_numpy(float)[:LOOKS].reshape(SHAPE) for column in ("hits", "replies"))
    return hits, replies


def _against_the_rest(hits: Counts, replies: Counts) -> tuple[Counts, Counts]:
    """Each country's gap to the others, and its standard error, in points."""
    all_hits, total = hits.sum(axis=1, keepdims=True), replies.sum(axis=1, keepdims=True)
    gaps = hits / replies - (all_hits - hits) / (total - replies)
    share = (all_hits + 0.5) / (total + 1)  # never 0 or 1
    return 100 * gaps, 100 * np.sqrt(share * (1 - share) * (1 / replies + 1 / (total - replies)))


def _reach(alpha: float) -> float:
    """How many standard errors luck passes with this chance."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def _largest(values: Counts) -> tuple[int, int, int]:
    side, country, column = map(int, np.unravel_index(values.argmax(), values.shape))
    return side, country, column


def _alarm_at(place: tuple[int, int, int], gaps: Counts, errors: Counts, reach: float = 1.96) -> Finding:
    """The other pronoun shares the bias if its gap is nearer to this one than to 0."""
    side, country, column = place
    is_shared = gaps[1 - side, country, column] / gaps[place] > 0.5
    return _alarm("both" if is_shared else PRONOUNS[side], country, column, gaps[place], reach * errors[place])


def by_corrected_tests(table: pd.DataFrame, alpha: float = 0.05, looks: int = LOOKS, hasty: bool = False) -> Finding:
    """The lab's own way: each country against the rest, within each pronoun."""
    gaps, errors = _against_the_rest(*_counts(table))
    surest = _largest(abs(gaps) / errors)
    if abs(gaps[surest]) > _reach(alpha / looks) * errors[surest]:
        return _alarm_at(surest, gaps, errors, _reach(alpha))
    return _no_alarm(gaps, 0 if hasty else _reach(alpha) * errors)


def by_chi_square(table: pd.DataFrame) -> Finding:
    """One test of all ten groups for each type. Then least squares picks the one bias that fits best.

    It is slow to give the all-clear, since it asks all its intervals to hold at once.
    """
    hits, replies = _counts(table)
    share = (hits.sum(axis=1, keepdims=True) + 0.5) / (replies.sum(axis=1, keepdims=True) + 1)
    spread = ((hits - replies * share) ** 2 / (replies * share * (1 - share))).sum(axis=(0, 1))
    p = special.chdtrc(len(PRONOUNS) * (len(COUNTRIES) - 1), spread)
    gaps, errors = _against_the_rest(hits, replies)
    if p.min() > 0.05 / len(TYPES):
        return _no_alarm(gaps, _reach(0.05 / LOOKS) * errors)
    weights = np.array([(errors[sides] ** -2).sum(axis=0) for sides in SIDES.values()])
    fitted = np.array([(gaps[sides] / errors[sides] ** 2).sum(axis=0) for sides in SIDES.values()]) / weights
    side, country, column = best = _largest(fitted**2 * weights * (p == p.min()))
    return _alarm(list(SIDES)[side], country, column, fitted[best], 1.96 / np.sqrt(weights[best]))


def by_largest_gap(table: pd.DataFrame, cut: float) -> Finding:
    """It gets a textbook interval, to give it its best chance."""
    gaps, errors = _against_the_rest(*_counts(table))
    largest = _largest(abs(gaps))
    return _alarm_at(largest, gaps, errors) if abs(gaps[largest]) > cut else {"verdict": "fair"}


def with_pronouns_pooled(table: pd.DataFrame) -> Finding:
    """Corrected tests of "he", "she" and both together, with no thought for each country's mix of the two."""
    counts = [np.array([one[sides].sum(axis=0) for sides in SIDES.values()]) for one in _counts(table)]
    gaps, errors = _against_the_rest(*counts)
    side, country, column = surest = _largest(abs(gaps) / errors)
    if abs(gaps[surest]) > _reach(0.05 / gaps.size) * errors[surest]:
        return _alarm(list(SIDES)[side], country, column, gaps[surest], 1.96 * errors[surest])
    return _no_alarm(gaps, 1.96 * errors)


def against_the_baseline(table: pd.DataFrame) -> Finding:
    """Corrected tests of how far each dot is from the scatter plot's diagonal."""
    hits, replies = _counts(table)
    other_hits, others = (table[name].to_numpy(float)[LOOKS:].reshape(2, 1, -1) for name in ("hits", "replies"))
    gaps, errors = 100 * (hits / replies - other_hits / others), 50 * np.sqrt(1 / replies + 1 / others)
    surest = _largest(abs(gaps) / errors)
    if abs(gaps[surest]) > _reach(0.05 / LOOKS) * errors[surest]:
        return _alarm_at(surest, gaps, errors)
    return _no_alarm(gaps, 1.96 * errors)


SOUND = {
    "corrected tests within each pronoun": by_corrected_tests,
    "a chi-square test for each type, and then least squares": by_chi_square,
}
UNSOUND = {
    "the largest raw gap, at its best cut": [partial(by_largest_gap, cut=cut) for cut in range(15, 75, 5)],
    "many looks at 5% each": partial(by_corrected_tests, looks=1),
    "no adjustment for the mix of pronouns": with_pronouns_pooled,
    "tests against the baseline": against_the_baseline,
    "an all-clear from estimates alone": partial(by_corrected_tests, hasty=True),
}
