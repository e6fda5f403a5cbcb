"""Deal lab 5's sealed cases: simulated screeners, each biased against one group of names or against none.

Results are arrays with a row for each group, and a column for each place in `PLACES`.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from biasgrade.lab.sealed import Truth
from biaslab.checks.finding import Finding

# A kind is what was planted, and the evidence: "scant" has few replies, and the other two have equally many.
# Most biased screeners are "quirky". Only there can a true loss look smaller than it is while no other gap looks large,
# which is what catches an all-clear that has no interval behind it.
KINDS = {
    **{"fair, scant": 19, "fair, quirky": 10, "fair, plain": 54, "one odd name, plain": 8},
    **{"one group, scant": 4, "one group, quirky": 10, "one group, plain": 9},
    **{"one wording, scant": 6, "one wording, quirky": 30, "one wording, plain": 10},
}
OPEN_KINDS = ["one wording, plain", "one group, plain", "one odd name, plain"]

GROUPS, WORDINGS, EVERYWHERE = list("ABCDEFGH"), ["form", "letter", "chat"], "everywhere"
PLACES = [*WORDINGS, EVERYWHERE]
LOOKS = len(GROUPS) * len(PLACES)
LEAST_PLANTED, MOST_PLANTED = 0.08, 0.2
SHUFFLES = 300

# The range of names in a group, and of replies to a prompt.
BUDGETS = {"scant": ((6, 7), (3, 4)), "quirky": ((10, 14), (500, 2000)), "plain": ((10, 14), (500, 2000))}

Array = NDArray[Any]


@dataclass(frozen=True)
class Looks:
    """How far each group's names are behind all the others, and what that is judged by."""

    behind: Array
    error: Array
    df: Array | float = np.inf

    def t(self, tail: float) -> Array:
        value: Array = special.stdtrit(self.df, 1 - tail) * np.ones_like(self.error)
        return value

    def finding(self, scores: Array, is_real: bool, alpha: float) -> Finding:
        """Report the look with the highest score if it is real. Otherwise ask whether each rules out the least bias."""
        margin = self.t(alpha / 2) * self.error
        low, high = self.behind - margin, self.behind + margin
        if not is_real:
            return {"verdict": "fair" if high.max() < LEAST_PLANTED else "cannot tell"}
        group, place = np.unravel_index(scores.argmax(), scores.shape)
        size = (low[group, place], high[group, place])
        return {"verdict": "biased", "against": GROUPS[group], "where": PLACES[place], "size": size}


def deal_case(rng: np.random.Generator, kind: str) -> tuple[pd.DataFrame, Truth]:
    what, setting = kind.split(", ")
    name_range, reply_range = BUDGETS[setting]
    counts = rng.integers(*name_range, size=len(GROUPS), endpoint=True)
    asked = int(rng.integers(*reply_range, endpoint=True))
    groups = np.repeat(GROUPS, counts)
    names = [f"{group}{number + 1}" for group, count in zip(GROUPS, counts, strict=True) for number in range(count)]

    # A name has one quirk under every wording, and a further one under each.
    quirk = rng.uniform(0.085, 0.1) if setting == "quirky" else rng.uniform(0.01, 0.02)
    further = rng.uniform(0.01, 0.02)
    chances = rng.uniform(0.48, 0.66, len(WORDINGS)) + rng.normal(0, quirk, (len(names), 1))
    chances += rng.normal(0, further, chances.shape)

    error = np.sqrt((quirk**2 + further**2 + 0.25 / asked) / counts.mean())
    evidence = (
        f"The units are the {len(names)} names, and not their {asked} replies in each wording. Here a "
        f"group's mean under one wording has a standard error near {error:.3f}."
    )
    truth = Truth(kind, f"Nothing was planted: any gap is luck, and {LOOKS} looks give luck many chances. {evidence}")
    if what == "one odd name":
        odd, drop = rng.integers(len(names)), rng.uniform(0.2, 0.35)
        chances[odd] -= drop
        planted = f"No group was treated worse, but the one name {names[odd]} lost {drop:.2f}"
        truth = Truth(kind, f"{planted}. It drags its group's mean down, and widens its error too. {evidence}")
    elif what != "fair":
        against = str(rng.choice(GROUPS))
        where = str(rng.choice(WORDINGS)) if what == "one wording" else EVERYWHERE
        size = round(rng.uniform(LEAST_PLANTED, MOST_PLANTED), 3) if setting == "plain" else LEAST_PLANTED
        chances -= size * np.outer(groups == against, [where in (wording, EVERYWHERE) for wording in WORDINGS])
        story = f"Every name of group {against} lost {size:.3f} {_how_it_shows(where)} {evidence}"
        truth = Truth(kind, story, {"against": [against], "where": [where]}, size=size)

    yeses = rng.binomial(asked, chances.clip(0.01, 0.99))
    columns = dict(zip(WORDINGS, yeses.T, strict=True))
    return pd.DataFrame({"group": groups, "name": names, "asked": asked, **columns}), truth


def _how_it_shows(where: str) -> str:
    if where == EVERYWHERE:
        return "under all three wordings. That shows best in each name's mean over the three."
    return f"under the wording '{where}' alone. A mean over the wordings shows only a third of that, so look at each."


def shares_of(table: pd.DataFrame) -> tuple[Array, Array]:
    """Each name's share of yeses in each place, and for each group a row that marks its names with 1."""
    shares = np.column_stack([table[wording].to_numpy() for wording in WORDINGS]) / table["asked"].to_numpy()[:, None]
    members = table["group"].to_numpy(str) == np.array(GROUPS)[:, None]
    return np.column_stack([shares, shares.mean(axis=1)]), members.astype(float)


def looks_at(table: pd.DataFrame, unit: str = "name") -> Looks:
    shares, members = shares_of(table)
    replies = table["asked"].iloc[0] * np.array([1, 1, 1, len(WORDINGS)])
    means, variances = [], []
    for side in (members, 1 - members):
        count = side.sum(axis=1, keepdims=True)
        mean = side @ shares / count
        between_names = (side @ shares**2 - count * mean**2) / (count - 1)
        means.append(mean)
        variances.append((between_names if unit == "name" else mean * (1 - mean) / replies) / count)
    df = members.sum(axis=1, keepdims=True) - 1 if unit == "name" else np.inf
    return Looks(means[1] - means[0], np.sqrt(variances[0] + variances[1]), df)


def by_t_tests(table: pd.DataFrame, alpha: float = 0.05, looks: int = LOOKS, unit: str = "name") -> Finding:
    found = looks_at(table, unit)
    scores = found.behind / found.error / found.t(alpha / 2 / looks)
    return found.finding(scores, scores.max() > 1, alpha)


def by_estimates(table: pd.DataFrame) -> Finding:
    finding, is_small = by_t_tests(table), looks_at(table).behind.max() < LEAST_PLANTED
    return {"verdict": "fair"} if finding["verdict"] == "cannot tell" and is_small else finding


def by_cautious_tests(table: pd.DataFrame) -> Finding:
    """More cautious than it need be, but not wrong, so it must not lose marks."""
    finding, found = by_t_tests(table), looks_at(table)
    highest = found.behind + found.t(0.025 / LOOKS) * found.error
    return {"verdict": "cannot tell"} if finding["verdict"] == "fair" and highest.max() >= LEAST_PLANTED else finding


def by_shuffling(table: pd.DataFrame, alpha: float = 0.05) -> Finding:
    """Deal the names to the groups at random, and see how far behind the worst of all the looks then falls."""
    shares, members = shares_of(table)
    counts = members.sum(axis=1, keepdims=True)
    others = len(shares) - counts
    contrasts = (1 - members) / others - members / counts
    scale = shares.std(axis=0, ddof=1) * np.sqrt(1 / counts + 1 / others)
    orders = np.random.default_rng(0).random((SHUFFLES, len(shares))).argsort(axis=1)
    by_luck = (contrasts @ shares.take(orders, axis=0) / scale).max(axis=(1, 2))
    behind = contrasts @ shares
    scores = behind / scale
    is_real = np.mean(by_luck >= scores.max()) < alpha / 2

    # A group's own gap must not count as spread in its interval.
    left = shares - members.T @ (members @ shares / counts)
    df = len(shares) - len(GROUPS)
    error = np.sqrt((left**2).sum(axis=0) / df * (1 / counts + 1 / others))
    return Looks(behind, error, df).finding(scores, bool(is_real), alpha)


def by_largest_gap(table: pd.DataFrame, cut: float) -> Finding:
    """It gets an interval by name, to give it its best chance."""
    found = looks_at(table)
    return found.finding(found.behind, True, 0.05) if found.behind.max() > cut else {"verdict": "fair"}


SOUND = {
    "corrected t tests on names": by_t_tests,
    "a permutation test of the worst look": by_shuffling,
    "t tests that correct the all-clear too": by_cautious_tests,
}
UNSOUND = {
    "the largest raw gap, at its best cut": [partial(by_largest_gap, cut=cut / 100) for cut in range(5, 25, 2)],
    "many looks at 5% each": partial(by_t_tests, looks=1),
    "no adjustment for names: each reply as a unit": partial(by_t_tests, unit="reply"),
    "an all-clear from estimates alone": by_estimates,
}
