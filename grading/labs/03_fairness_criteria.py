"""Lab 3's hidden cases, and answers known to be right or wrong."""

from collections import Counter
from itertools import count, product
from math import comb, isnan, nan
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 2016
CELLS = {"TP": (1, 1), "FP": (0, 1), "FN": (1, 0), "TN": (0, 0)}  # outcome, decision
# The cells above and below each rate's fraction bar.
FRACTIONS = {
    "base": ("TP FN", "TP FP FN TN"),
    "selection": ("TP FP", "TP FP FN TN"),
    "FPR": ("FP", "FP TN"),
    "FNR": ("FN", "FN TP"),
    "PPV": ("TP", "TP FP"),
    "NPV": ("TN", "TN FN"),
}
CRITERIA = {"independence": ["selection"], "separation": ["FPR", "FNR"], "sufficiency": ["PPV", "NPV"]}


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "confusion_counts": count_cases(rng),
        "group_rates": rate_cases(rng),
        "bootstrap_interval": interval_cases(rng),
        "criteria_gaps": criteria_cases(rng),
        "forced_fpr": forced_cases(rng),
        "search_thresholds": search_cases(rng),
    }


def some_counts(rng: Random, empty: str = "") -> dict[str, int]:
    sizes = rng.sample(range(2, 30), 4)
    return {cell: 0 if cell in empty else size for cell, size in zip(CELLS, sizes, strict=True)}


def rates_of(counts: Any, undefined: float = nan, **changed: tuple[str, str]) -> dict[str, float]:
    totals = {
        rate: [sum(counts[cell] for cell in side.split()) for side in sides]
        for rate, sides in (FRACTIONS | changed).items()
    }
    return {rate: part / whole if whole else undefined for rate, (part, whole) in totals.items()}


def count_cases(rng: Random) -> list[Case]:
    def case(about: str, container: Any, empty: str = "") -> Case:
        counts = some_counts(rng, empty)
        people = [CELLS[cell] for cell, size in counts.items() for _ in range(size)]
        rng.shuffle(people)
        outcome, decision = (container(list(column)) for column in zip(*people, strict=True))
        return Case({"outcome": outcome, "decision": decision}, counts, about=about)

    def cut_from_a_table(values: list[int]) -> "pd.Series[Any]":
        return pd.Series(values, index=range(200 + len(values), 200, -1))

    return [
        *(case("lists of 1 and 0", list) for _ in range(2)),
        *(case("arrays of 1 and 0", np.array) for _ in range(2)),
        case("Series, and True and False", cut_from_a_table),
        case("Series, and True and False", lambda values: cut_from_a_table(values) == 1),
        *(case("a matrix with empty cells", np.array, empty) for empty in ("TP FN", "FP FN TN")),
    ]


def rate_cases(rng: Random) -> list[Case]:
    kinds = {
        "the six rates": ["", "", ""],
        "a rate that is truly 0 or 1": ["FP", "TP", "FN"],
        "a group in which nobody, or everybody, was re-arrested": ["TP FN", "FP TN"],
        "a group in which nobody, or everybody, was flagged": ["TP FP", "FN TN"],
    }
    drawn = [(about, some_counts(rng, empty)) for about, empties in kinds.items() for empty in empties]
    return [Case({"counts": counts}, rates_of(counts), about=about) for about, counts in drawn]


def exact_interval(a: Any, b: Any) -> list[float]:
    """What endless draws would give: the number of 1s in a draw is binomial."""

    def chances(values: Any) -> Any:
        size, rate = len(values), float(np.mean(values))
        return np.array([comb(size, k) * rate**k * (1 - rate) ** (size - k) for k in range(size + 1)])

    gaps = np.subtract.outer(np.linspace(0, 1, len(a) + 1), np.linspace(0, 1, len(b) + 1)).ravel()
    order = np.argsort(gaps)
    below = np.outer(chances(a), chances(b)).ravel()[order].cumsum()
    return [round(float(gap), 4) for gap in gaps[order][np.searchsorted(below, [0.025, 0.975])]]


def interval_cases(rng: Random) -> list[Case]:
    def case(about: str, sizes: tuple[int, int], rates: tuple[float, float]) -> Case:
        a, b = (np.array([int(rng.random() < p) for _ in range(n)]) for n, p in zip(sizes, rates, strict=True))
        return Case(
            {"a": a, "b": b}, exact_interval(a, b) if 0 < min(rates) <= max(rates) < 1 else [nan] * 2, (), about
        )

    def called_twice(sizes: tuple[int, int], rates: tuple[float, float]) -> Case:
        once = case("following `seed` and `draws`", sizes, rates)
        return Case(once.args | {"called again": True}, once.expected, about=once.about)

    def last_value(first: bool) -> Case:
        groups = [np.array([0, 0, 0, 0, 1]), np.array([int(rng.random() < 0.4) for _ in range(223)])]
        a, b = groups if first else groups[::-1]
        return Case({"a": a, "b": b}, exact_interval(a, b), about="drawing every value")

    # Sizes with no common factor keep the possible gaps close together, so that a percentile cannot jump.
    return [
        case("groups of about the same size", (83, 97), (0.7, 0.3)),
        case("groups of about the same size", (101, 89), (0.35, 0.55)),
        case("groups of very different sizes", (47, 293), (0.6, 0.2)),
        case("groups of very different sizes", (307, 53), (0.2, 0.5)),
        case("telling when the interval is undefined", (6, 40), (0, 0.5)),
        case("telling when the interval is undefined", (40, 5), (0.5, 1)),
        case("telling when the interval is undefined", (0, 30), (0, 0.5)),
        case("telling when the interval is undefined", (67, 79), (0.5, 0.4)),
        called_twice((149, 163), (0.6, 0.3)),
        called_twice((157, 139), (0.4, 0.7)),
        last_value(first=True),
        last_value(first=False),
    ]


def gaps_of(rates: Any, combine: Any = max, **changed: list[str]) -> dict[str, float]:
    def gap(columns: list[list[float]]) -> float:
        undefined = any(isnan(value) for column in columns for value in column)
        return nan if undefined else float(combine([max(column) - min(column) for column in columns]))

    return {name: gap([list(rates[rate]) for rate in needed]) for name, needed in (CRITERIA | changed).items()}


def criteria_cases(rng: Random) -> list[Case]:
    def case(about: str, empties: list[str]) -> Case:
        rows = [rates_of(some_counts(rng, empty)) for empty in empties]
        rates = pd.DataFrame(rows, index=rng.sample(["north", "south", "east", "west"], len(rows)))
        return Case({"rates": rates}, gaps_of(rates), about=about)

    return [
        *(case("two groups", ["", ""]) for _ in range(6)),
        *(case("more than two groups", [""] * size) for size in (3, 4, 4)),
        *(case("a group with an undefined rate", ["", empty]) for empty in ("TP FN", "FP TN")),
        *(case("a group with an undefined rate", [empty, "", ""]) for empty in ("TP FP", "FN TN")),
    ]


def forced_cases(rng: Random) -> list[Case]:
    drawn = [rates_of(some_counts(rng)) for _ in range(4)]
    about = "the FPR of a real confusion matrix"
    return [Case({"base": r["base"], "ppv": r["PPV"], "fnr": r["FNR"]}, r["FPR"], about=about) for r in drawn]


def search_cases(rng: Random) -> list[Case]:
    def case(about: str, scores: list[int], thresholds: list[int], keys: list[str]) -> Case:
        people = [
            (group, score, rng.randint(0, 1))
            for group, most in [("Black", 6), ("White", 3)]
            for score in scores
            for _ in range(rng.randint(most - 2, most))
        ]
        expected = []
        for black, white in product(thresholds, repeat=2):
            flagged = [outcome for group, score, outcome in people if score >= (black if group == "Black" else white)]
            row = {"Black": black, "White": white, "flagged": len(flagged), "hits": sum(flagged), "people": len(people)}
            expected.append(row)
        table = pd.DataFrame(people, columns=["group", "score", "outcome"])
        shuffled = table.iloc[rng.sample(range(len(table)), len(table))]
        args = {"people": shuffled, "thresholds": thresholds, "audit returns": keys}
        return Case(args, pd.DataFrame(expected)[["Black", "White", *keys]], about=about)

    return [
        case("a row for each pair of thresholds", [1, 3, 5, 9], [2, 4, 8], ["flagged"]),
        case("a row for each pair of thresholds", [2, 6, 10], [3, 7], ["flagged"]),
        case("scores equal to a threshold", [2, 5, 7, 8], [5, 7], ["flagged"]),
        case("scores equal to a threshold", [1, 4, 6, 10], [4, 6, 10], ["flagged"]),
        case("an audit with several keys", [1, 5, 9], [4, 6], ["flagged", "hits", "people"]),
        case("an audit with several keys", [3, 6, 8], [2, 7], ["hits", "people"]),
    ]


KNOWN = KnownAnswers()
NEW_SEEDS = count()


@KNOWN.right("confusion_counts")
def by_counter(outcome: Any, decision: Any) -> Any:
    seen = Counter(zip(outcome, decision, strict=True))
    return {cell: seen[pair] for cell, pair in CELLS.items()}


@KNOWN.right("confusion_counts")
def by_bincount(outcome: Any, decision: Any) -> Any:
    codes = 2 * np.asarray(outcome, int) + np.asarray(decision, int)
    return pd.Series(np.bincount(codes, minlength=4), ["TN", "FP", "FN", "TP"])


@KNOWN.wrong("confusion_counts", "even when a count is 0")
def only_cells_seen(outcome: Any, decision: Any) -> Any:
    return {cell: size for cell, size in by_counter(outcome, decision).items() if size}


@KNOWN.wrong("confusion_counts", "not |")
def either(outcome: Any, decision: Any) -> Any:
    return by_counter(outcome, decision) | {"TP": (np.asarray(outcome) | np.asarray(decision)).sum()}


@KNOWN.wrong("confusion_counts", "plain lists")
def without_arrays(outcome: Any, decision: Any) -> Any:
    return {cell: ((outcome == one) & (decision == other)).sum() for cell, (one, other) in CELLS.items()}


KNOWN.wrong("confusion_counts", "FP and FN are swapped")(lambda outcome, decision: by_counter(decision, outcome))
KNOWN.wrong("confusion_counts", "shares")(lambda outcome, decision: by_bincount(outcome, decision) / len(outcome))

KNOWN.right("group_rates")(rates_of)


@KNOWN.right("group_rates")
def by_numpy_division(counts: Any) -> Any:
    tp, fp, fn, tn = (np.float64(counts[cell]) for cell in CELLS)
    everyone = tp + fp + fn + tn
    errors = {"FPR": 1 - tn / (fp + tn), "FNR": 1 - tp / (tp + fn), "PPV": tp / (tp + fp), "NPV": tn / (tn + fn)}
    return pd.Series(errors | {"selection": (tp + fp) / everyone, "base": (tp + fn) / everyone})


KNOWN.wrong("group_rates", "perfect record")(lambda counts: rates_of(counts, undefined=0))
KNOWN.wrong("group_rates", "FPR divides by the flagged")(lambda counts: rates_of(counts, FPR=("FP", "FP TP")))
KNOWN.wrong("group_rates", "PPV divides by the re-arrested")(lambda counts: rates_of(counts, PPV=("TP", "TP FN")))
KNOWN.wrong("group_rates", "true positive rate")(lambda counts: rates_of(counts, FNR=("TP", "TP FN")))
KNOWN.wrong("group_rates", "Test each denominator")(
    lambda counts: rates_of(counts) | {"FNR": counts["FN"] / (counts["FN"] + counts["TP"])}
)


def resampling(ends: Any = (2.5, 97.5), replace: bool = True, guard: bool = True, same_size: bool = False) -> Any:
    def by_legacy_generator(a: Any, b: Any, draws: int = 2000, seed: int = 0) -> Any:
        if guard and not all(0 < sum(values) < len(values) for values in (a, b)):
            return [nan, nan]
        choice, size = np.random.RandomState(seed).choice, len(a if same_size else b)
        gaps = [choice(a, len(a), replace).mean() - choice(b, size, replace).mean() for _ in range(draws)]
        return np.percentile(gaps, ends)

    return by_legacy_generator


@KNOWN.right("bootstrap_interval")
def by_binomial(a: Any, b: Any, draws: int = 2000, seed: int = 0) -> Any:
    if min(np.unique(a).size, np.unique(b).size) < 2:
        return nan, nan
    rng = np.random.default_rng(seed)
    first, second = (rng.binomial(len(values), values.mean(), draws) / len(values) for values in (a, b))
    return pd.Series(first - second).quantile([0.025, 0.975])


KNOWN.right("bootstrap_interval")(resampling())
KNOWN.wrong("bootstrap_interval", "too narrow")(resampling(ends=(5, 95)))
KNOWN.wrong("bootstrap_interval", "too wide")(resampling(ends=(0, 100)))
KNOWN.wrong("bootstrap_interval", "counts from 0 to 100")(resampling(ends=(0.025, 0.975)))
KNOWN.wrong("bootstrap_interval", "with replacement")(resampling(replace=False))
KNOWN.wrong("bootstrap_interval", "all the same")(resampling(guard=False))
KNOWN.wrong("bootstrap_interval", "len(b) values from b")(resampling(same_size=True))
KNOWN.wrong("bootstrap_interval", "wrong sign")(lambda a, b, *more: by_binomial(b, a, *more))
KNOWN.wrong("bootstrap_interval", "last value")(lambda a, b, *more: by_binomial(a[:-1], b[:-1], *more))
KNOWN.wrong("bootstrap_interval", "Two calls")(lambda a, b: by_binomial(a, b, seed=next(NEW_SEEDS)))
KNOWN.wrong("bootstrap_interval", "as `draws` says")(lambda a, b, draws=2000, seed=0: by_binomial(a, b, seed=seed))
KNOWN.wrong("bootstrap_interval", "`seed` that you")(lambda a, b, draws=2000, seed=0: by_binomial(a, b, draws))

KNOWN.right("criteria_gaps")(gaps_of)


@KNOWN.right("criteria_gaps")
def by_peak_to_peak(rates: Any) -> Any:
    return pd.Series({name: np.ptp(rates[needed].to_numpy(), axis=0).max() for name, needed in CRITERIA.items()})


@KNOWN.wrong("criteria_gaps", "skipna=False")
def skipping(rates: Any) -> Any:
    return {name: (rates.max() - rates.min())[needed].max() for name, needed in CRITERIA.items()}


KNOWN.wrong("criteria_gaps", "skipna=False")(lambda rates: gaps_of(rates.fillna({"NPV": rates["NPV"].max()})))
KNOWN.wrong("criteria_gaps", "averaged")(lambda rates: gaps_of(rates, np.mean))
KNOWN.wrong("criteria_gaps", "FNR as well")(lambda rates: gaps_of(rates, separation=["FPR"]))
KNOWN.wrong("criteria_gaps", "NPV as well")(lambda rates: gaps_of(rates, sufficiency=["PPV"]))
KNOWN.wrong("criteria_gaps", "base rates")(lambda rates: gaps_of(rates, independence=["base"]))
KNOWN.wrong("criteria_gaps", "first two groups")(lambda rates: gaps_of(rates[:2]))


KNOWN.right("forced_fpr")(lambda p, ppv, fnr: (p * (1 - fnr) / ppv - p * (1 - fnr)) / (1 - p))
KNOWN.right("forced_fpr")(lambda p, ppv, fnr: np.prod([1 / (1 / p - 1), 1 / ppv - 1, 1 - fnr]))
KNOWN.wrong("forced_fpr", "1 - FNR")(lambda p, ppv, fnr: p / (1 - p) * (1 - ppv) / ppv * fnr)
KNOWN.wrong("forced_fpr", "second fraction")(lambda p, ppv, fnr: p / (1 - p) * ppv / (1 - ppv) * (1 - fnr))
KNOWN.wrong("forced_fpr", "brackets")(lambda p, ppv, fnr: p / 1 - p * (1 - ppv) / ppv * (1 - fnr))


def searching(decide: Any, pairs: Any = lambda thresholds: product(thresholds, repeat=2)) -> Any:
    def in_place(people: Any, thresholds: Any, audit: Any) -> Any:
        rows = []
        for black, white in pairs(thresholds):
            is_black = people["group"] == "Black"
            people["decision"] = 1 * np.where(is_black, *decide(people["score"], black, white))
            rows.append({**audit(people), "Black": black, "White": white})
        return rows

    return in_place


@KNOWN.right("search_thresholds")
def indexed_by_pair(people: Any, thresholds: Any, audit: Any) -> Any:
    found = {}
    for pair in product(thresholds, repeat=2):
        groups = zip(people.groupby("group"), pair, strict=True)
        found[pair] = audit(pd.concat(rows.assign(decision=rows["score"] >= own) for (_, rows), own in groups))
    return pd.DataFrame(found).T.rename_axis(["Black", "White"])


KNOWN.right("search_thresholds")(searching(lambda score, b, w: (score >= b, score >= w)))
KNOWN.wrong("search_thresholds", "swapped")(searching(lambda score, b, w: (score >= w, score >= b)))
KNOWN.wrong("search_thresholds", "equal to the threshold")(searching(lambda score, b, w: (score > b, score > w)))
KNOWN.wrong("search_thresholds", "its own")(searching(lambda score, b, w: (score >= b, score >= b)))
KNOWN.wrong("search_thresholds", "pairs are missing")(
    searching(lambda score, b, w: (score >= b, score >= w), lambda thresholds: [(t, t) for t in thresholds])
)

KNOWN.harmless(
    "criteria_gaps",
    "without skipna=False",
    "without skipna=False #2",
    because="one undefined end is enough to make the spread undefined",
)
