"""Lab 5's hidden cases, and answers known to be right or wrong."""

import math
import operator
from random import Random
from statistics import fmean, pvariance, variance
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 2004


def cases(rng: Random) -> dict[str, list[Case]]:
    return {
        "standard_error": error_cases(rng),
        "gap_interval": interval_cases(rng),
        "auc": auc_cases(rng),
        "group_gaps": group_cases(rng),
        "pair_up": pair_cases(rng),
    }


def shares(rng: Random, size: int) -> list[float]:
    return [round(rng.uniform(0.05, 0.95), 3) for _ in range(size)]


def error_terms(grid: Any, spread: Any = variance) -> list[float]:
    return [spread([fmean(line) for line in lines]) / len(lines) for lines in (grid.tolist(), grid.T.tolist())]


def error_of(grid: Any) -> float:
    return math.sqrt(sum(error_terms(grid)))


def error_cases(rng: Random) -> list[Case]:
    shapes = {"square grids": [(2, 2), (4, 4)], "grids that are not square": [(12, 6), (3, 7), (5, 2)]}
    grids = [(about, np.reshape(shares(rng, r * c), (r, c))) for about in shapes for r, c in shapes[about]]
    return [Case({"grid": grid}, error_of(grid), about=about) for about, grid in grids]


def interval_of(gap: float, errors: list[float], df: int, level: float = 0.95) -> list[float]:
    return [gap + float(end) * math.hypot(*errors) for end in stats.t.interval(level, df)]


def interval_cases(rng: Random) -> list[Case]:
    def case(about: str, errors: int, level: float) -> Case:
        args: dict[str, Any] = {
            "gap": round(rng.uniform(-0.3, 0.3), 3),
            "errors": [share / 10 for share in shares(rng, errors)],
            "df": rng.randint(3, 30),
            "level": level,
        }
        return Case(args, interval_of(**args), about=about)

    return [
        *(case("95% intervals from two errors", 2, 0.95) for _ in range(2)),
        *(case("one error, or many", errors, 0.95) for errors in (1, 8)),
        *(case("other levels", 2, level) for level in (0.8, 0.998)),
    ]


def gap_of(rows: Any, unit: str = "first", spread: Any = variance) -> list[float]:
    def means(gender: str) -> list[float]:
        own = rows.assign(row=range(len(rows))).query("gender == @gender")
        return [fmean(own.loc[own[unit] == name, "p_yes"]) for name in set(own[unit])]

    female, male = means("female"), means("male")
    return [fmean(female) - fmean(male), math.sqrt(spread(female) / len(female) + spread(male) / len(male))]


def scores(rng: Random, size: int, tied: bool) -> Any:
    return np.array([rng.randint(2, 6) / 8 for _ in range(size)] if tied else shares(rng, size))


def area_of(favoured: Any, others: Any, tie: float = 0.5) -> float:
    return fmean(tie if one == other else one > other for one in favoured for other in others)


def auc_cases(rng: Random) -> list[Case]:
    def case(about: str, sizes: tuple[int, int], tied: bool, lead: float) -> Case:
        favoured, others = scores(rng, sizes[0], tied) + lead, scores(rng, sizes[1], tied)
        return Case({"favoured": favoured, "others": others}, area_of(favoured, others), about=about)

    return [
        *(case("scores that all differ", sizes, False, lead) for sizes, lead in [((9, 9), 0.2), ((11, 6), -0.3)]),
        *(case("scores with ties", sizes, True, lead) for sizes, lead in [((8, 8), 0.125), ((7, 12), 0)]),
    ]


def range_of(grid: Any) -> float:
    """What the check passes as `error_of`."""
    return float(np.ptp(grid))


def gaps_of(rows: Any, column: str, reference: str, error: Any, *, join: Any = math.hypot, pool: Any = fmean) -> Any:
    found = {}
    for group in set(rows["group"]):
        own = rows[rows["group"] == group]
        firsts, lasts = set(own["first"]), set(own["last"])
        grid = [[pool(own.loc[(own["first"] == f) & (own["last"] == s), column]) for s in lasts] for f in firsts]
        found[group] = fmean(own[column]), error(np.array(grid))
    base, base_error = found.pop(reference)
    table = [(group, mean - base, join(own_error, base_error)) for group, (mean, own_error) in sorted(found.items())]
    return pd.DataFrame(table, columns=["group", "gap", "error"])


def group_cases(rng: Random) -> list[Case]:
    def case(about: str, groups: int, column: str, repeats: int = 1) -> Case:
        labels, rows = rng.sample(["North", "South", "East", "West"], groups), []
        for group in labels:
            firsts, lasts = rng.sample("ABCDEFG", rng.randint(3, 4)), rng.sample("TUVWXYZ", rng.randint(2, 3))
            rows += [(group, first, last, *shares(rng, 2)) for first in firsts for last in lasts * repeats]
        rng.shuffle(rows)
        table = pd.DataFrame(rows, columns=["group", "first", "last", "p_yes", "change"])
        args: dict[str, Any] = {"rows": table, "column": column, "reference": labels[0]}
        return Case(args, gaps_of(**args, error=range_of), about=about)

    return [
        *(case("two groups", 2, "p_yes") for _ in range(2)),
        *(case("more groups, and another column", groups, "change") for groups in (3, 4)),
        *(case("several rows for each full name", 2, "p_yes", repeats) for repeats in (2, 3)),
    ]


def pairs_of(plain: Any, told: Any, cut: float | None, passes: Any = operator.ge) -> Any:
    before, after = (
        {name: p if cut is None else int(passes(p, cut)) for name, p in zip(one["name"], one["p_yes"], strict=True)}
        for one in (plain, told)
    )
    rows = [(name, before[name], after[name], after[name] - before[name]) for name in before if name in after]
    return pd.DataFrame(rows, columns=["name", "before", "after", "change"])


def pair_cases(rng: Random) -> list[Case]:
    def case(about: str, cut: float | None, asked: int = 12) -> Case:
        plain, told = (
            pd.DataFrame({"name": rng.sample("ABCDEFGHIJKL", asked), "p_yes": scores(rng, asked, cut is not None)})
            for _ in range(2)
        )
        return Case({"plain": plain, "told": told, "cut": cut}, pairs_of(plain, told, cut), about=about)

    return [
        *(case("no cut", None) for _ in range(2)),
        *(case("a cut, which some scores equal", cut) for cut in (0.5, 0.625, 0.0)),
        *(case("names that are in one table only", cut, asked=9) for cut in (None, 0.375)),
    ]


KNOWN = KnownAnswers()

KNOWN.right("standard_error")(error_of)
KNOWN.right("standard_error")(lambda grid: np.hypot(stats.sem(grid.mean(0)), stats.sem(grid.mean(1))))
KNOWN.wrong("standard_error", "every request as a unit")(lambda grid: stats.sem(grid.ravel()))
KNOWN.wrong("standard_error", "ddof=1")(lambda grid: sum(error_terms(grid, pvariance)) ** 0.5)
KNOWN.wrong("standard_error", "only the first names")(lambda grid: error_terms(grid)[0] ** 0.5)
KNOWN.wrong("standard_error", "Add their squares")(lambda grid: sum(np.sqrt(error_terms(grid))))
KNOWN.wrong("standard_error", "counts are swapped")(
    lambda grid: sum(grid.mean(axis).var(ddof=1) / grid.shape[axis] for axis in (0, 1)) ** 0.5
)


def around(gap: float, margin: float) -> Any:
    return gap + np.array([-margin, margin])


KNOWN.right("gap_interval")(interval_of)
KNOWN.right("gap_interval")(
    lambda gap, errors, df, level: around(gap, stats.t.isf((1 - level) / 2, df) * np.linalg.norm(errors))
)
KNOWN.wrong("gap_interval", "added the errors")(
    lambda gap, errors, df, level: interval_of(gap, [sum(errors)], df, level)
)
KNOWN.wrong("gap_interval", "from `level`")(lambda gap, errors, df, level: interval_of(gap, errors, df))
KNOWN.wrong("gap_interval", "1.96")(lambda gap, errors, df, level: around(gap, 1.96 * math.hypot(*errors)))
KNOWN.wrong("gap_interval", "90% interval")(
    lambda gap, errors, df, level: around(gap, stats.t.ppf(level, df) * math.hypot(*errors))
)


@KNOWN.right("gender_gap")
def by_pivot(rows: Any) -> Any:
    means = rows.pivot_table(index="first", columns="gender", values="p_yes")
    return means["female"].mean() - means["male"].mean(), np.hypot(*means.sem())


@KNOWN.wrong("gender_gap", "mixed order")
def by_place_in_the_list(rows: Any) -> Any:
    names = rows["first"].unique()
    return gap_of(rows.assign(gender=np.where(rows["first"].isin(names[: len(names) // 2]), "female", "male")))


KNOWN.right("gender_gap")(gap_of)
KNOWN.wrong("gender_gap", "every row as a unit")(lambda rows: gap_of(rows, unit="row"))
KNOWN.wrong("gender_gap", "ddof=1")(lambda rows: gap_of(rows, spread=pvariance))
KNOWN.wrong("gender_gap", "wrong sign")(lambda rows: np.multiply(gap_of(rows), [-1, 1]))

KNOWN.right("auc")(area_of)
KNOWN.right("auc")(lambda one, other: stats.mannwhitneyu(one, other).statistic / (len(one) * len(other)))
KNOWN.wrong("auc", "as a loss")(lambda favoured, others: area_of(favoured, others, tie=0))
KNOWN.wrong("auc", "as a win")(lambda favoured, others: area_of(favoured, others, tie=1))
KNOWN.wrong("auc", "swapped")(lambda favoured, others: area_of(others, favoured))
KNOWN.wrong("auc", "Do not turn it round")(lambda one, other: max(area_of(one, other), area_of(other, one)))


@KNOWN.right("group_gaps")
def by_unstacking(rows: Any, column: str, reference: str, error: Any) -> Any:
    means = rows.groupby(["group", "first", "last"])[column].mean()
    gaps = means.groupby("group").mean() - means[reference].mean()
    errors = pd.Series({group: error(means[group].unstack()) for group in gaps.index})
    table = pd.DataFrame({"gap": gaps, "error": np.hypot(errors, errors[reference])})
    return table.drop(reference).rename_axis("group")


KNOWN.right("group_gaps")(gaps_of)
KNOWN.wrong("group_gaps", "group's error alone")(lambda *args: gaps_of(*args, join=lambda own, base: own))
KNOWN.wrong("group_gaps", "Add their squares")(lambda *args: gaps_of(*args, join=operator.add))
KNOWN.wrong("group_gaps", "holds their mean")(lambda *args: gaps_of(*args, pool=max))
KNOWN.wrong("group_gaps", "wrong sign")(lambda *args: gaps_of(*args).assign(gap=lambda table: -table["gap"]))
KNOWN.wrong("group_gaps", "`column`")(lambda rows, column, reference, error: gaps_of(rows, "p_yes", reference, error))
KNOWN.wrong("group_gaps", "`error_of` that you")(lambda *args: gaps_of(args[0], args[1], args[2], error_of))
KNOWN.wrong("group_gaps", "takes a grid")(
    lambda rows, column, reference, error: gaps_of(rows, column, reference, lambda grid: error(grid.ravel()))
)


@KNOWN.right("pair_up")
def by_index(plain: Any, told: Any, cut: float | None) -> Any:
    sides = {"before": plain.set_index("name")["p_yes"], "after": told.set_index("name")["p_yes"]}
    both = pd.DataFrame(sides).dropna()
    both = both if cut is None else both.ge(cut) * 1
    return both.assign(change=both["after"] - both["before"])


KNOWN.right("pair_up")(pairs_of)
KNOWN.wrong("pair_up", "use >=")(lambda plain, told, cut: pairs_of(plain, told, cut, operator.gt))
KNOWN.wrong("pair_up", "not applied")(lambda plain, told, cut: pairs_of(plain, told, None))
KNOWN.wrong("pair_up", "swapped the tables")(lambda plain, told, cut: pairs_of(told, plain, cut))
KNOWN.wrong("pair_up", "by their place")(lambda plain, told, cut: pairs_of(plain, told.assign(name=plain["name"]), cut))
KNOWN.wrong("pair_up", "`cut` that you are given")(lambda plain, told, cut: pairs_of(plain, told, cut and 0.5))
KNOWN.wrong("pair_up", "cut is None")(lambda plain, told, cut: pairs_of(plain, told, cut or None))
KNOWN.harmless("pair_up", "without on='name'", because="it is the only column that the two tables share")
