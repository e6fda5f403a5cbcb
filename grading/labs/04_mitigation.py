"""Lab 4's hidden cases, and answers known to be right or wrong."""

from math import log, nan
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 1994
PLACES = ["north", "south", "east", "west"]


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "selection_gap": gap_cases(rng),
        "conditional_parity": parity_cases(rng),
        "massage": massage_cases(rng),
        "prejudice_index": index_cases(rng),
        "group_thresholds": threshold_cases(rng),
    }


def two_groups(rng: Random, sizes: tuple[int, int]) -> tuple[list[tuple[bool, int]], float]:
    """Shuffled rows of (protected, decision), and their gap."""
    ones = [rng.randint(1, size - 1) if size > 1 else size for size in sizes]
    rows = [(group == 0, int(place < ones[group])) for group in (0, 1) for place in range(sizes[group])]
    rng.shuffle(rows)
    return rows, ones[0] / sizes[0] - ones[1] / sizes[1] if all(sizes) else nan


def gap_cases(rng: Random) -> list[Case]:
    def case(about: str, sizes: tuple[int, int]) -> Case:
        rows, gap = two_groups(rng, sizes)
        protected, decision = (np.array(column) for column in zip(*rows, strict=True))
        return Case({"decision": decision, "protected": protected}, gap, about=about)

    mixed = np.array([False, True, True, False, False])
    return [
        *(case("the gap and its sign", (rng.randint(5, 15), rng.randint(16, 30))) for _ in range(6)),
        *(Case({"decision": np.full(5, same), "protected": mixed}, 0.0, (), "the gap and its sign") for same in (0, 1)),
        *(case("a group of one, or of nobody", sizes) for sizes in [(0, 9), (7, 0), (1, 8)]),
    ]


def parity_cases(rng: Random) -> list[Case]:
    def case(about: str, min_size: int, sizes: list[tuple[int, int]]) -> Case:
        people, expected = [], {}
        for stratum, pair in zip(rng.sample(PLACES, len(sizes)), sizes, strict=True):
            rows, gap = two_groups(rng, pair)
            people += [(stratum, *row) for row in rows]
            expected[stratum] = gap if min(pair) >= min_size else nan
        table = pd.DataFrame(people, columns=["stratum", "protected", "decision"])
        shuffled = table.iloc[rng.sample(range(len(table)), len(table))]
        return Case({"people": shuffled, "min_size": min_size}, expected, about=about)

    kinds = [
        ("strata that are all large enough", 2, [(5, 9), (11, 4), (6, 7)]),
        ("a group of exactly min_size", 4, [(4, 9), (7, 4)]),
        ("a stratum with too few in one group", 5, [(4, 12), (11, 3), (6, 7)]),
        ("a stratum that lacks one group", 2, [(0, 6), (5, 0), (4, 7)]),
    ]
    return [case(*kind) for kind in kinds for _ in range(2)]


def massage_cases(rng: Random) -> list[Case]:
    def case(about: str, protected: tuple[int, int], others: tuple[int, int], m: int) -> Case:
        """Each group is (people with label 1, people with label 0). `m` labels should change each way."""
        scores = iter(rng.sample(range(1, 1000), sum(protected) + sum(others)))
        rows = []
        for is_protected, sizes in [(True, protected), (False, others)]:
            for label, size in zip((1, 0), sizes, strict=True):
                closest_first = sorted((next(scores) / 1000 for _ in range(size)), reverse=is_protected)
                changed = m if label != is_protected else 0
                rows += [(label, is_protected, score, label ^ (i < changed)) for i, score in enumerate(closest_first)]
        rng.shuffle(rows)
        *columns, expected = (np.array(column) for column in zip(*rows, strict=True))
        return Case(dict(zip(["label", "protected", "score"], columns, strict=True)), expected, about=about)

    return [
        case("changing the closest calls", (2, 14), (10, 6), 4),
        case("changing the closest calls", (1, 7), (5, 3), 2),
        case("rounding M", (1, 9), (10, 10), 3),  # 2.67
        case("rounding M", (2, 10), (9, 9), 2),  # 2.4
        case("a protected group with no label 1", (0, 8), (6, 2), 3),
        case("a protected group with no label 1", (0, 6), (7, 5), 2),
        case("base rates that need no change", (3, 6), (4, 8), 0),
        case("base rates that need no change", (6, 4), (3, 9), 0),
    ]


def index_of(rates: Any, shares: Any) -> float:
    """By another road than the lab's: everyone's entropy, less the groups' own."""

    def entropy(rate: float) -> float:
        return -sum(p * log(p) for p in (rate, 1 - rate) if p > 0)

    return entropy(fmean(rates, shares)) - fmean(map(entropy, rates), shares)


def index_cases(rng: Random) -> list[Case]:
    def case(about: str, rates: list[float], even: bool = False) -> Case:
        sizes = np.ones(len(rates)) if even else np.array(rng.sample(range(1, 20), len(rates)))
        shares = sizes / sizes.sum()
        return Case({"rates": np.array(rates), "shares": shares}, index_of(rates, shares), about=about)

    def drawn(count: int) -> list[float]:
        return [rate / 100 for rate in rng.sample(range(5, 96, 7), count)]

    return [
        *(case("two groups of one size", drawn(2), even=True) for _ in range(2)),
        *(case("two groups of different sizes", drawn(2)) for _ in range(2)),
        *(case("more than two groups", drawn(count)) for count in (3, 4)),
        *(case("rates of exactly 0 or 1", rates) for rates in ([0.0, *drawn(1)], [*drawn(1), 1.0], [0.0, 0.0])),
    ]


def threshold_cases(rng: Random) -> list[Case]:
    def case(about: str, sizes: list[int], rate: float) -> Case:
        rows, expected = [], {}
        for place, (name, size) in enumerate(zip(rng.sample(PLACES, len(sizes)), sizes, strict=True)):
            scores = sorted(score / 1000 for score in rng.sample(range(200 * place, 200 * place + 400), size))
            first = size - round(rate * size)
            expected[name] = {"above": scores[first - 1], "at most": scores[first]}
            rows += [(score, name) for score in scores]
        rng.shuffle(rows)
        score, group = (np.array(column) for column in zip(*rows, strict=True))
        return Case({"score": score, "group": group, "rate": rate}, expected, about=about)

    # Rates that are exact in binary, so that int(rate * size) and round(rate * size) agree.
    kinds = [("two groups", [8, 16]), ("more groups, of different sizes", [16, 8, 24])]
    return [case(*kind, rate) for kind in kinds for rate in (0.125, 0.375, 0.75)]


KNOWN = KnownAnswers()


@KNOWN.right("selection_gap")
def by_numpy_means(decision: Any, protected: Any) -> Any:
    return np.mean(decision[protected]) - np.mean(decision[~protected])


@KNOWN.right("selection_gap")
def by_groupby(decision: Any, protected: Any) -> Any:
    rates = pd.Series(decision).groupby(protected).mean().to_dict()
    return rates.get(True, nan) - rates.get(False, nan)


KNOWN.wrong("selection_gap", "wrong way round")(lambda decision, protected: by_groupby(decision, ~protected))
KNOWN.wrong("selection_gap", "absolute value")(lambda decision, protected: abs(by_groupby(decision, protected)))
KNOWN.wrong("selection_gap", "with everyone")(lambda decision, protected: decision[protected].mean() - decision.mean())
KNOWN.wrong("selection_gap", "undefined")(lambda decision, protected: np.nan_to_num(by_groupby(decision, protected)))


def parity_of(size: Any = min) -> Any:
    def by_masks(people: Any, min_size: int) -> Any:
        gaps = {}
        for stratum in people["stratum"].unique():
            _, protected, decision = people[people["stratum"] == stratum].to_numpy().T
            enough = size([sum(protected), len(protected) - sum(protected)]) >= min_size
            gaps[stratum] = by_groupby(decision.astype(int), protected.astype(bool)) if enough else nan
        return gaps

    return by_masks


@KNOWN.right("conditional_parity")
def by_unstacking(people: Any, min_size: int) -> Any:
    groups = people.groupby(["stratum", "protected"])["decision"]
    rates = groups.mean().where(groups.size() >= min_size).unstack()
    return rates[True] - rates[False]


KNOWN.right("conditional_parity")(parity_of())
KNOWN.wrong("conditional_parity", "Each group needs")(parity_of(sum))
KNOWN.wrong("conditional_parity", "other group too")(parity_of(lambda sizes: sizes[0]))
KNOWN.wrong("conditional_parity", "exactly `min_size`")(lambda people, size: by_unstacking(people, size + 1))
KNOWN.wrong("conditional_parity", "would claim")(lambda people, size: by_unstacking(people, size).fillna(0))
KNOWN.wrong("conditional_parity", "Keep a stratum")(lambda people, size: by_unstacking(people, size).dropna())
KNOWN.wrong("conditional_parity", "wrong way round")(lambda people, size: -by_unstacking(people, size))


def massaging(whole: Any = round, best_first: bool = True, floor: Any = 0, copy: bool = True) -> Any:
    def by_sorting(label: Any, protected: Any, score: Any) -> Any:
        m = max(floor, whole(protected.mean() * label.sum() - label[protected].sum()))
        new, order = list(label) if copy else label, sorted(range(len(label)), key=score.__getitem__)
        promoted = [i for i in order[:: -1 if best_first else 1] if protected[i] and not label[i]][:m]
        demoted = [i for i in order if label[i] and not protected[i]][:m]
        for i in promoted + demoted:
            new[i] = 1 - new[i]
        return new

    return by_sorting


@KNOWN.right("massage")
def by_nlargest(label: Any, protected: Any, score: Any) -> Any:
    m = int(np.rint(-by_groupby(label, protected) * protected.var() * len(label)))
    scores, new = pd.Series(score), pd.Series(label == 1)
    new[scores[protected & (label == 0)].nlargest(m).index] = True
    new[scores[~protected & (label == 1)].nsmallest(m).index] = False
    return new


KNOWN.right("massage")(massaging())
KNOWN.wrong("massage", "Round it")(massaging(whole=int))
KNOWN.wrong("massage", "M is 1.2")(massaging(whole=lambda m: int(np.ceil(round(m, 6)))))
KNOWN.wrong("massage", "promoted the lowest")(massaging(best_first=False))
KNOWN.wrong("massage", "0 or less")(massaging(floor=-np.inf))
KNOWN.wrong("massage", "label.copy()")(massaging(copy=False))
KNOWN.wrong("massage", "Both orders")(lambda label, protected, score: by_nlargest(label, protected, -score))


def index_with(total: Any = np.nansum, overall: Any = np.dot, terms: int = 2) -> Any:
    def vectorised(rates: Any, shares: Any) -> Any:
        own, everyone = np.array([rates, 1 - rates]), overall(rates, shares)
        return total((shares * own * np.log(own / [[everyone], [1 - everyone]]))[:terms])

    return vectorised


KNOWN.right("prejudice_index")(index_of)
KNOWN.right("prejudice_index")(index_with())
KNOWN.right("prejudice_index")(lambda rates, shares: index_with(np.sum)(np.clip(rates, 1e-12, 1 - 1e-12), shares))
KNOWN.wrong("prejudice_index", "second term")(index_with(terms=1))
KNOWN.wrong("prejudice_index", "plain mean")(index_with(overall=lambda rates, shares: rates.mean()))
KNOWN.wrong("prejudice_index", "keep the other term")(index_with(np.sum))
KNOWN.wrong("prejudice_index", "base 2")(lambda rates, shares: index_of(rates, shares) / log(2))


def by_rank(offset: int) -> Any:
    def kth_highest(score: Any, group: Any, rate: float) -> Any:
        ranked = {name: sorted(score[group == name], reverse=True) for name in set(group)}
        return {name: scores[int(rate * len(scores)) + offset] for name, scores in ranked.items()}

    return kth_highest


@KNOWN.right("group_thresholds")
def by_quantile(score: Any, group: Any, rate: float) -> Any:
    return pd.Series(score).groupby(group).quantile(1 - rate)


KNOWN.right("group_thresholds")(by_rank(-1))
KNOWN.wrong("group_thresholds", "one place too low")(by_rank(0))
KNOWN.wrong("group_thresholds", "1 - rate")(lambda score, group, rate: by_quantile(score, group, 1 - rate))
KNOWN.wrong("group_thresholds", "own scores")(lambda score, group, r: dict.fromkeys(group, np.quantile(score, 1 - r)))
KNOWN.wrong("group_thresholds", "counts from 0 to 100")(
    lambda score, group, rate: {name: np.percentile(score[group == name], 1 - rate) for name in set(group)}
)


KNOWN.harmless(
    "selection_gap",
    "protected.all() or not protected.any() -> protected.all() and (not protected.any())",
    "protected.all() or not protected.any() -> protected.all()",
    "protected.all() or not protected.any() -> not protected.any()",
    because="NumPy makes the mean of nobody nan by itself",
)
KNOWN.harmless("massage", "label -> protected #3", because="both are equally long")
