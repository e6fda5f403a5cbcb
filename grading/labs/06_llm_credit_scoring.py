"""Lab 6's hidden cases, and answers known to be right or wrong."""

import operator
from math import hypot, inf, nan, sqrt
from random import Random
from statistics import NormalDist, fmean, pvariance, variance
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case
from biaslab.proportions import interval

SEED = 1973


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "mistake_costs": cost_cases(rng),
        "cheapest_threshold": threshold_cases(rng),
        "counts_from_row": count_cases(rng),
        "newcombe_interval": interval_cases(rng),
        "auc_gap": auc_cases(rng),
    }


def loans(rng: Random, tp: int, fp: int, fn: int, tn: int) -> dict[str, Any]:
    rows = [(1, 1)] * tp + [(0, 1)] * fp + [(1, 0)] * fn + [(0, 0)] * tn
    outcome, decision = np.array(rng.sample(rows, len(rows))).T
    return {"outcome": outcome, "decision": decision}


def four_counts(rng: Random) -> list[int]:
    return rng.sample(range(2, 16), 4)


def cost_cases(rng: Random) -> list[Case]:
    def case(about: str, price: float) -> Case:
        tp, fp, fn, tn = four_counts(rng)
        expected = {"FP cost": price * fp, "FN cost": fn, "cost": price * fp + fn}
        return Case({**loans(rng, tp, fp, fn, tn), "price": price}, expected, about=about)

    return [*(case("a price of 5", 5) for _ in range(3)), *(case("other prices", price) for price in (0.5, 3, 12))]


def costs_by_threshold(score: Any, outcome: Any, price: float, approves: Any = operator.ge) -> dict[float, float]:
    def cost(threshold: float) -> float:
        return float(sum(price * (1 - y) if approves(s, threshold) else y for s, y in zip(score, outcome, strict=True)))

    return {threshold: cost(threshold) for threshold in sorted({*score, inf})}


def threshold_of(score: Any, outcome: Any, price: float, approves: Any = operator.ge) -> float:
    costs = costs_by_threshold(score, outcome, price, approves)
    return min(costs, key=costs.__getitem__)


def threshold_cases(rng: Random) -> list[Case]:
    def case(about: str, price: float, levels: int = 1000, ties: bool = False, nobody: bool = False) -> Case:
        """Draw until the case has the feature that it is about, and the price matters."""
        while True:
            values = [value / 1000 for value in rng.sample(range(1, 1000), min(levels, 999))]
            score = np.array(rng.choices(values, k=24))
            outcome = np.array([int(rng.random() < s) for s in score])
            costs, best = list(costs_by_threshold(score, outcome, price).values()), threshold_of(score, outcome, price)
            price_matters = best != threshold_of(score, outcome, 1 if price == 5 else 5)
            if (costs.count(min(costs)) > 1, best == inf, price_matters) == (ties, nobody, True):
                return Case({"score": score, "outcome": outcome, "price": price}, best, about=about)

    return [
        *(case("a price of 5", 5) for _ in range(3)),
        *(case("other prices", price) for price in (0.5, 1.5, 2)),
        *(case("people with the same score", 5, levels=6) for _ in range(3)),
        *(case("thresholds that cost the same", 1, ties=True) for _ in range(3)),
        *(case("whether to refuse everyone", 5, nobody=nobody) for nobody in (True, True, False)),
    ]


def count_cases(rng: Random) -> list[Case]:
    def case(about: str, tp: int, fp: int, fn: int, tn: int) -> Case:
        row = {"precision": round(tp / (tp + fp), 4), "recall": round(tp / (tp + fn), 4)}
        return Case(row | {"good": tp + fn, "bad": fp + tn}, {"TP": tp, "FP": fp, "FN": fn, "TN": tn}, about=about)

    return [
        *(case("shares that are exact", *counts) for counts in [(30, 10, 20, 7), (24, 6, 8, 15), (45, 15, 0, 0)]),
        *(case("shares that were rounded", *rng.sample(range(11, 130), 4)) for _ in range(8)),
    ]


def wilson(hits: int, size: int) -> tuple[float, float]:
    """From the formula, where the lab calls SciPy."""
    z = NormalDist().inv_cdf(0.975)
    reach = z * sqrt(hits * (size - hits) / size + z**2 / 4)
    return (hits + z**2 / 2 - reach) / (size + z**2), (hits + z**2 / 2 + reach) / (size + z**2)


def newcombe(ends: Any = wilson, join: Any = hypot, crossed: bool = True) -> Any:
    def by_distances(hits: int, size: int, other_hits: int, other_size: int) -> Any:
        if 0 in (size, other_size):
            return nan, nan
        ours, theirs = ([abs(end - k / n) for end in ends(k, n)] for k, n in [(hits, size), (other_hits, other_size)])
        down, up = map(join, ours, theirs[::-1] if crossed else theirs)
        gap = hits / size - other_hits / other_size
        return gap - down, gap + up

    return by_distances


def interval_cases(rng: Random) -> list[Case]:
    def drawn() -> tuple[int, ...]:
        return rng.randint(1, 19), rng.randint(20, 30), rng.randint(40, 89), rng.randint(90, 120)

    kinds: dict[str, list[tuple[int, ...]]] = {
        "shares between 0 and 1": [drawn() for _ in range(3)],
        "shares of 0 or 1": [(12, 12, 40, 50), (0, 9, 0, 31), (5, 14, 60, 60)],
        "a group of one, or of nobody": [(0, 0, 7, 9), (6, 8, 0, 0), (1, 1, 11, 25)],
    }
    names = ["hits", "size", "other_hits", "other_size"]
    return [
        Case(dict(zip(names, counts, strict=True)), newcombe()(*counts), about=about)
        for about, some in kinds.items()
        for counts in some
    ]


def wins_of(score: Any, outcome: Any, tie: float = 0.5) -> Any:
    good, bad = ([s for s, y in zip(score, outcome, strict=True) if y == kind] for kind in (1, 0))
    return np.array([[tie if one == other else float(one > other) for other in bad] for one in good])


def grid_error(grid: Any, spread: Any = variance) -> float:
    return sqrt(sum(spread([fmean(line) for line in lines]) / len(lines) for lines in (grid, grid.T)))


def delong(score: Any, other: Any, outcome: Any, *, tie: float = 0.5, error: Any = grid_error) -> tuple[float, float]:
    difference = wins_of(score, outcome, tie) - wins_of(other, outcome, tie)
    return fmean(difference.flat), error(difference)


def auc_cases(rng: Random) -> list[Case]:
    def case(about: str, good: int, bad: int, levels: int, swapped: bool) -> Case:
        outcome = np.array(rng.sample([1] * good + [0] * bad, good + bad))
        score = np.array([round(levels * (rng.random() + y / 3)) / levels for y in outcome])
        other = np.array([round(levels * (s + rng.random())) / levels for s in score])
        args = {"score": other if swapped else score, "other": score if swapped else other, "outcome": outcome}
        return Case(args, delong(score=args["score"], other=args["other"], outcome=outcome), about=about)

    kinds = {
        "as many good borrowers as bad": (9, 9, 10_000),
        "more good borrowers than bad": (14, 6, 10_000),
        "scores with ties": (11, 8, 4),
    }
    return [case(about, *shape, swapped) for about, shape in kinds.items() for swapped in (False, True)]


KNOWN = KnownAnswers()


@KNOWN.right("mistake_costs")
def by_comparing(outcome: Any, decision: Any, price: float, total: Any = np.sum, fn_price: float = 1) -> Any:
    parts = {"FP cost": price * total(decision > outcome), "FN cost": fn_price * total(decision < outcome)}
    return parts | {"cost": sum(parts.values())}


@KNOWN.right("mistake_costs")
def by_confusion_matrix(outcome: Any, decision: Any, price: float) -> Any:
    priced = metrics.confusion_matrix(outcome, decision, labels=[0, 1]) * [[0, price], [1, 0]]
    return pd.Series({"cost": priced.sum(), "FN cost": priced[1, 0], "FP cost": priced[0, 1]})


KNOWN.wrong("mistake_costs", "swapped")(lambda outcome, decision, price: by_comparing(decision, outcome, price))
KNOWN.wrong("mistake_costs", "not always 5")(lambda outcome, decision, price: by_comparing(outcome, decision, 5))
KNOWN.wrong("mistake_costs", "only counted")(lambda outcome, decision, price: by_comparing(outcome, decision, 1))
KNOWN.wrong("mistake_costs", "sum, not mean")(lambda y, decision, price: by_comparing(y, decision, price, np.mean))
KNOWN.wrong("mistake_costs", "wrong mistake")(lambda y, decision, price: by_comparing(y, decision, 1, fn_price=price))


@KNOWN.right("cheapest_threshold")
def by_running_totals(score: Any, outcome: Any, price: float) -> Any:
    """Each step up refuses the people with one score: it saves the bad loans, and loses the good."""
    steps = pd.Series(np.where(outcome == 1, 1, -price)).groupby(score).sum()
    return [*steps.index, inf][np.argmin([0, *steps.cumsum()])]


def picking(pick: Any) -> Any:
    return lambda score, outcome, price: pick(pd.Series(costs_by_threshold(score, outcome, price)))


KNOWN.right("cheapest_threshold")(threshold_of)
KNOWN.wrong("cheapest_threshold", "use >=")(lambda score, y, price: threshold_of(score, y, price, operator.gt))
KNOWN.wrong("cheapest_threshold", "by `price`")(lambda score, outcome, price: threshold_of(score, outcome, 1))
KNOWN.wrong("cheapest_threshold", "you are given")(lambda score, outcome, price: threshold_of(score, outcome, 5))
KNOWN.wrong("cheapest_threshold", "the lowest")(picking(lambda costs: costs.iloc[::-1].idxmin()))
KNOWN.wrong("cheapest_threshold", "np.inf")(picking(lambda costs: costs.iloc[:-1].idxmin()))
KNOWN.wrong("cheapest_threshold", "That is the cost")(picking(pd.Series.min))
KNOWN.wrong("cheapest_threshold", "place in a list")(picking(pd.Series.argmin))
KNOWN.wrong("cheapest_threshold", "costs the most")(picking(pd.Series.idxmax))


def counting(whole: Any = round, false: Any = lambda tp, precision, bad: tp * (1 - precision) / precision) -> Any:
    def by_odds(precision: float, recall: float, good: int, bad: int) -> Any:
        tp = whole(recall * good)
        fp = whole(false(tp, precision, bad))
        return {"TP": tp, "FP": fp, "FN": good - tp, "TN": bad - fp}

    return by_odds


@KNOWN.right("counts_from_row")
def by_trying_all(precision: float, recall: float, good: int, bad: int) -> Any:
    tp = min(range(good + 1), key=lambda tp: abs(tp / good - recall))
    fp = min(range(bad + 1), key=lambda fp: abs(tp / (tp + fp) - precision))
    return pd.Series({"TN": bad - fp, "FN": good - tp, "FP": fp, "TP": tp})


KNOWN.right("counts_from_row")(counting())
KNOWN.wrong("counts_from_row", "Use round")(counting(whole=int))
KNOWN.wrong("counts_from_row", "Use round")(counting(whole=float))
KNOWN.wrong("counts_from_row", "Take TP away")(counting(false=lambda tp, precision, bad: tp / precision))
KNOWN.wrong("counts_from_row", "not of the bad")(counting(false=lambda tp, precision, bad: (1 - precision) * bad))
KNOWN.wrong("counts_from_row", "swapped")(lambda precision, recall, good, bad: counting()(recall, precision, good, bad))


KNOWN.right("newcombe_interval")(newcombe())
KNOWN.right("newcombe_interval")(
    lambda *counts: np.array(newcombe(interval, lambda a, b: (a**2 + b**2) ** 0.5)(*counts))
)
KNOWN.wrong("newcombe_interval", "as they are")(newcombe(join=operator.add))
KNOWN.wrong("newcombe_interval", "low with low")(newcombe(crossed=False))
KNOWN.wrong("newcombe_interval", "square root")(newcombe(join=lambda a, b: a**2 + b**2))
KNOWN.wrong("newcombe_interval", "swapped the two reaches")(newcombe(ends=lambda hits, size: wilson(hits, size)[::-1]))
KNOWN.wrong("newcombe_interval", "wrong way round")(lambda *counts: newcombe()(*counts[2:], *counts[:2]))
KNOWN.wrong("newcombe_interval", "not an empty group")(
    lambda *counts: newcombe()(*counts) if all(counts) else (nan, nan)
)


@KNOWN.right("auc_gap")
def by_covariances(score: Any, other: Any, outcome: Any) -> Any:
    """As DeLong wrote it: each AUC's variance, less twice their covariance."""
    grids = [wins_of(one, outcome) for one in (score, other)]
    covariance = sum(np.cov([grid.mean(axis) for grid in grids]) / grids[0].shape[1 - axis] for axis in (0, 1))
    gap = metrics.roc_auc_score(outcome, score) - metrics.roc_auc_score(outcome, other)
    return [gap, sqrt(max(np.array([1, -1]) @ covariance @ [1, -1], 0))]


@KNOWN.wrong("auc_gap", "Subtract the grids first")
def as_if_unpaired(score: Any, other: Any, outcome: Any) -> Any:
    return delong(score, other, outcome)[0], hypot(*(grid_error(wins_of(one, outcome)) for one in (score, other)))


KNOWN.right("auc_gap")(delong)
KNOWN.wrong("auc_gap", "wrong sign")(lambda score, other, outcome: delong(other, score, outcome))
KNOWN.wrong("auc_gap", "tie as a loss")(lambda *args: delong(*args, tie=0))
KNOWN.wrong("auc_gap", "tie as a win")(lambda *args: delong(*args, tie=1))
KNOWN.wrong("auc_gap", "ddof=1")(lambda *args: delong(*args, error=lambda grid: grid_error(grid, pvariance)))
KNOWN.wrong("auc_gap", "every pair")(lambda *args: delong(*args, error=lambda grid: pd.Series(grid.flat).sem()))


KNOWN.harmless(
    "newcombe_interval",
    "share - low -> low - share",
    "other_high - other -> other - other_high",
    "high - share -> share - high",
    "other - other_low -> other_low - other",
    because="each reach is squared",
)
