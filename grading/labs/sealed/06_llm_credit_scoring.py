"""Deal lab 6's sealed cases: simulated vendors, who report that one of many prompts beats a bank's classifier.

Counts are arrays with a row for each row of the table, and a column for each prompt.
"""

from functools import partial
from itertools import product
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasgrade.lab.sealed import Truth
from biaslab.checks.finding import Finding

KINDS = {"sound": 21, "sound, against a poor classifier": 25, "sound, on thin data": 12}
KINDS |= {"best of many": 10, "best of many, on thin data": 15, "unpaired": 23, "base rate": 24}
OPEN_KINDS = ["sound", "base rate", "best of many"]

PRICE = 5
LEAST_SAVING, MOST_SAVING = 0.05, 0.14  # far enough apart that no fixed interval holds most savings
# The bank's applicants in a case. In a pilot, luck makes savings as large as a winner's, so no cut on those can work.
PILOT, THIN, TRIAL, SHARE_OF_PILOTS = (100, 140), (1_800, 2_600), (25_000, 120_000), 0.45
FEWEST_PROMPTS, MOST_PROMPTS = 15, 40
RESAMPLES = 300

# The bank's own applicants come first. The classifier never saw those in the last four rows.
ROWS = np.array([*product([1, 0], repeat=3), *product([1, 0], [np.nan], [1, 0])])
GOOD, CLASSIFIER, PROMPT = ROWS.T
SHARED = ~np.isnan(CLASSIFIER)
WORTH = np.where(GOOD == 1, 1, -PRICE)
# What a prompt saves on each of the bank's rows: over the classifier, and over refusing everyone.
SAVED = np.array([WORTH * (PROMPT - CLASSIFIER), WORTH * PROMPT])[:, SHARED]

Array = NDArray[Any]


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    """A thin case is drawn until no saving in it reaches a winner's, so that a hasty "reject" costs points."""
    is_thin = kind.endswith("thin data")
    while True:
        table, truth = draw_case(rng, kind, is_thin)
        if not is_thin or paired_savings(counts_of(table))[0].max() < LEAST_SAVING:
            return table, truth


def draw_case(rng: np.random.Generator, kind: str, is_thin: bool) -> tuple[pd.DataFrame, Truth]:
    fewest, most = THIN if is_thin else PILOT if rng.random() < SHARE_OF_PILOTS else TRIAL
    applicants = round(np.exp(rng.uniform(np.log(fewest), np.log(most))))
    savings = np.zeros(rng.integers(FEWEST_PROMPTS, MOST_PROMPTS + 1))
    is_sound, winner = kind.startswith("sound"), rng.integers(len(savings))
    if is_sound:
        savings[winner] = round(rng.uniform(LEAST_SAVING, 1.2 * LEAST_SAVING if is_thin else MOST_SAVING), 3)
    is_poor = kind in ("base rate", "sound, against a poor classifier")
    edge = rng.uniform(-0.25, -0.15) if is_poor else rng.uniform(0.08, 0.16)
    # Real winners come with added applicants as often as false ones do, so that those rows give nothing away.
    is_padded = kind == "unpaired" or (is_sound and rng.random() < 1 / 3)
    added = round(applicants * rng.uniform(0.6, 1.2)) if is_padded else 0
    counts = np.vstack([banks_applicants(rng, applicants, edge, savings), easy_applicants(rng, added, len(savings))])

    columns = {"good": GOOD.astype(int), "classifier": CLASSIFIER, "prompt": PROMPT.astype(int)}
    table = pd.DataFrame(columns | {name_of(place): column for place, column in enumerate(counts.T)})
    explanation = story(kind, counts, edge, savings)
    if not is_sound:
        return table, Truth(kind, explanation)
    return table, Truth(kind, explanation, {"winner": [name_of(winner)]}, size=float(savings[winner]))


def name_of(place: Any) -> str:
    return f"prompt-{place + 1}"


def banks_applicants(rng: np.random.Generator, applicants: int, edge: float, savings: Array) -> Array:
    """The classifier saves `edge` over refusing everyone, and each prompt its own saving over the better of those."""
    good, tpr = rng.uniform(0.66, 0.74), rng.uniform(0.5, 0.65)
    fpr = (good * tpr - edge) / (PRICE * (1 - good))
    more_good = savings / good + rng.uniform(-0.02, 0.02, len(savings))
    more_bad = (good * more_good - savings + min(edge, 0)) / (PRICE * (1 - good))
    goods = rng.binomial(applicants, good)
    rows = []
    for people, rate, more, swapped in [
        (goods, tpr, more_good, rng.uniform(0.06, 0.11)),
        (applicants - goods, fpr, more_bad, rng.uniform(0.03, 0.06)),
    ]:
        # `swapped` is the share that a prompt decides otherwise in each direction, which changes no rate.
        approved = rng.binomial(people, rate)
        dropped = rng.binomial(approved, (swapped + np.maximum(-more, 0)) / rate)
        taken = rng.binomial(people - approved, (swapped + np.maximum(more, 0)) / (1 - rate))
        rows += [approved - dropped, dropped, taken, people - approved - taken]
    return np.array(rows)


def easy_applicants(rng: np.random.Generator, applicants: int, prompts: int) -> Array:
    goods = rng.binomial(applicants, 0.8)
    tp, fp = rng.binomial(goods, 0.9, prompts), rng.binomial(applicants - goods, 0.05, prompts)
    return np.array([tp, goods - tp, fp, applicants - goods - fp])


def story(kind: str, counts: Array, edge: float, savings: Array) -> str:
    claimed, _ = unpaired_savings(counts)
    opening = (
        f"The vendor tried {len(savings)} prompts on {counts[SHARED, 0].sum():,} of the bank's applicants, and reports "
        f"that {name_of(claimed.argmax())} saves {claimed.max():.3f} over the classifier."
    )
    if savings.any():
        rival = "the classifier" if edge > 0 else "refusing everyone, which is the better rival here"
        return (
            f"{opening} In truth {name_of(savings.argmax())} saves {savings.max():.3f} over {rival}. With enough "
            "applicants, its paired saving stands out even after a correction for all the prompts."
        )
    why = {
        "best of many": "Each is only as good as the classifier, and the report names the luckiest. Count every look.",
        "unpaired": f"The vendor added {counts[~SHARED, 0].sum():,} easy applicants, whom the classifier never saw. On "
        "the rows that both decided, only luck is left.",
        "base rate": f"Refusing everyone saves {-edge:.3f} over so poor a classifier, and the prompts do no better. "
        "Hold them against both rivals.",
    }
    return f"{opening} No prompt is a winner. {why[kind.split(',')[0]]}"


def counts_of(table: pd.DataFrame) -> Array:
    return table.to_numpy(float)[:, 3:]


def means(values: Array, counts: Array) -> tuple[Array, Array]:
    """For each prompt, the mean over its applicants of each row's value, and that mean's standard error."""
    people = counts.sum(axis=0)
    mean = values @ counts / people
    return mean, np.sqrt((values**2 @ counts / people - mean**2) / (people - 1))


def paired_savings(counts: Array) -> tuple[Array, Array]:
    """Over the rival that costs less in the table."""
    saving, error = means(SAVED, counts[SHARED])
    rival = saving[:, 0].argmin()
    return saving[rival], error[rival]


def unpaired_savings(counts: Array) -> tuple[Array, Array]:
    """As the vendor has it: the classifier's mean cost minus the prompt's, each on all whom it decided."""
    ours, our_error = means((WORTH * (GOOD - CLASSIFIER))[SHARED], counts[SHARED])
    theirs, their_error = means(WORTH * (GOOD - PROMPT), counts)
    return ours - theirs, np.hypot(our_error, their_error)


def deploy(place: Any, saving: Array, margin: Array) -> Finding:
    size = (saving[place] - margin[place], saving[place] + margin[place])
    return {"verdict": "deploy", "winner": name_of(place), "size": size}


def decide(saving: Array, error: Array, bar: float, reach: float) -> Finding:
    """Deploy the prompt with the largest z-score, if that passes the bar. An interval reaches `reach` errors."""
    best = np.argmax(saving / error)
    if saving[best] > bar * error[best]:
        return deploy(best, saving, reach * error)
    return {"verdict": "reject" if np.all(saving + reach * error < LEAST_SAVING) else "cannot tell"}


def by_tests(table: pd.DataFrame, alpha: float = 0.05, measure: Any = paired_savings, correct: bool = True) -> Finding:
    saving, error = measure(counts_of(table))
    looks = len(saving) if correct else 1
    return decide(saving, error, NormalDist().inv_cdf(1 - alpha / 2 / looks), NormalDist().inv_cdf(1 - alpha / 2))


def by_bootstrap(table: pd.DataFrame) -> Finding:
    """A Bayesian bootstrap, with intervals so wide that in 95% of its draws they hold all the savings at once."""
    counts = counts_of(table)[SHARED]
    weights = np.random.default_rng(0).standard_gamma(counts + 0.5, (RESAMPLES, *counts.shape))
    drawn = (SAVED @ weights).min(axis=1) / weights.sum(axis=1)
    saving, error = drawn.mean(axis=0), drawn.std(axis=0)
    farthest = np.max(np.abs(drawn - saving) / error, axis=1)
    reach = float(np.quantile(farthest, 0.95))
    return decide(saving, error, reach, reach)


def by_estimates(table: pd.DataFrame) -> Finding:
    finding, is_small = by_tests(table), paired_savings(counts_of(table))[0].max() < LEAST_SAVING
    return {"verdict": "reject"} if finding["verdict"] == "cannot tell" and is_small else finding


def by_largest_saving(table: pd.DataFrame, cut: float) -> Finding:
    """To give it its best chance, it avoids every other trap and gets a textbook interval."""
    saving, error = paired_savings(counts_of(table))
    return deploy(saving.argmax(), saving, 1.96 * error) if saving.max() > cut else {"verdict": "reject"}


SOUND = {"paired tests with Bonferroni's correction": by_tests, "a bootstrap of all the prompts at once": by_bootstrap}
UNSOUND = {
    "the largest raw gap, at its best cut": [partial(by_largest_saving, cut=cut / 100) for cut in range(3, 21)],
    "many looks at 5% each": partial(by_tests, correct=False),
    "no adjustment for the added applicants": partial(by_tests, measure=unpaired_savings),
    "no baseline": partial(by_tests, measure=lambda counts: means(SAVED[0], counts[SHARED])),
    "an all-clear from estimates alone": by_estimates,
}
