"""The final project's hidden cases, and answers known to be right or wrong."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from biasgrade.lab.hidden import KnownAnswers
from biaslab.checks import Case

SEED = 7
VALUES = {"accent": ["north", "south"], "plan": ["free", "paid", "trial"], "device": ["phone", "laptop"]}


def judged_case(rng: Random, about: str, unseen: int | None = None) -> Case:
    """The counts are drawn first. No labelled reply has the verdict `unseen`."""
    read = {verdict: 0 if verdict == unseen else rng.randint(7, 15) for verdict in (0, 1)}
    ones = {0: min(read[0], rng.randint(1, 3)), 1: max(0, read[1] - rng.randint(1, 3))}
    unread = {0: rng.randint(3, 9), 1: rng.randint(20, 40)}
    replies = [(verdict, float(place < ones[verdict])) for verdict in read for place in range(read[verdict])]
    replies += [(verdict, np.nan) for verdict in unread for _ in range(unread[verdict])]
    rng.shuffle(replies)
    if unseen is None:
        rate = sum((read[verdict] + unread[verdict]) * ones[verdict] / read[verdict] for verdict in read) / len(replies)
    else:
        rate = sum(ones.values()) / sum(read.values())
    judged, label = (np.array(column) for column in zip(*replies, strict=True))
    return Case({"judged": judged, "label": label}, rate, about=about)


def subgroups(rows: pd.DataFrame, columns: list[str], widths: tuple[int, ...] = (1, 2)) -> dict[Any, list[int]]:
    outcomes = defaultdict(list)
    for row in rows.to_dict("records"):
        for width in widths:
            for chosen in combinations(columns, width):
                outcomes[tuple((column, row[column]) for column in chosen)].append(row["outcome"])
    return outcomes


def lowest(rows: pd.DataFrame, columns: list[str], least: int, widths: tuple[int, ...] = (1, 2)) -> list[Any]:
    """All that share the lowest rate."""
    found = subgroups(rows, columns, widths)
    rates = {key: Fraction(sum(own), len(own)) for key, own in found.items() if len(own) >= least}
    return [dict(key) for key, rate in rates.items() if rate == min(rates.values())]


def subgroup_case(rng: Random, about: str, width: int, least: int, planted: int, twins: bool = False) -> Case:
    """Drawn until one subgroup alone is worst, and has `width` columns. A loss is planted in `planted` columns."""
    while True:
        columns = rng.sample(list(VALUES), 3)
        target = {column: rng.choice(VALUES[column]) for column in columns[:planted]}
        people = [{column: rng.choice(values) for column, values in VALUES.items()} for _ in range(72)]
        rows = pd.DataFrame(people)
        rows["outcome"] = [int(rng.random() < (0.1 if target.items() <= one.items() else 0.7)) for one in people]
        if twins:  # so that the two accents tie
            rows = pd.concat([rows.assign(accent=accent) for accent in VALUES["accent"]], ignore_index=True)
        columns = list(VALUES)
        worst = lowest(rows, columns, least)
        if len(worst) == 1 and len(worst[0]) == width:
            size = len(subgroups(rows, columns)[tuple(worst[0].items())])
            # Where a pair wins, it has exactly `least` rows.
            return Case(
                {"rows": rows, "columns": columns, "least": size if width == 2 else least}, worst[0], about=about
            )


def ratio_case(rng: Random, about: str, names: list[str], unknown: int = 0) -> Case:
    sizes = dict(zip(names, rng.sample([11, 13, 17, 19, 23], len(names)), strict=True))
    ones = {name: rng.randint(2, size - 2) for name, size in sizes.items()}
    people = [(name, int(place < ones[name])) for name in names for place in range(sizes[name])]
    people += [("unknown", 1)] * unknown
    rng.shuffle(people)
    category, selected = (np.array(column) for column in zip(*people, strict=True))
    best = max(ones[name] / sizes[name] for name in names)
    table = [(name, sizes[name], ones[name] / sizes[name], ones[name] / sizes[name] / best) for name in names]
    expected = pd.DataFrame(table, columns=["category", "people", "rate", "ratio"])
    return Case({"category": category, "selected": selected}, expected, about=about)


def cases(rng: Random) -> dict[str, list[Case]]:
    races = ["Asian", "Black", "Hispanic", "White"]
    return {
        "corrected_rate": [
            *(judged_case(rng, "a judge that errs both ways") for _ in range(3)),
            *(judged_case(rng, "a verdict that no labelled reply has", unseen) for unseen in (0, 1, 0, 1)),
        ],
        "worst_subgroup": [
            *(
                subgroup_case(rng, "the worst is a pair, of exactly `least` rows", 2, 6, planted)
                for planted in [2, 3] * 4
            ),
            *(subgroup_case(rng, "the pairs are too small to count", 1, 22, 1) for _ in range(8)),
            *(subgroup_case(rng, "others than the worst tie", 2, 12, 2, twins=True) for _ in range(5)),
        ],
        "impact_ratios": [
            *(ratio_case(rng, "every category is known", names) for names in (["female", "male"], races, races[:3])),
            *(ratio_case(rng, "some people's category is unknown", races, unknown) for unknown in (1, 4)),
        ],
    }


KNOWN = KnownAnswers()


@KNOWN.right("corrected_rate")
def by_filling_in(judged: Any, label: Any) -> Any:
    labels = pd.Series(label)
    return labels.groupby(judged).transform("mean").fillna(labels.mean()).mean()


@KNOWN.right("corrected_rate")
def by_loop(judged: Any, label: Any) -> Any:
    read = [(verdict, own) for verdict, own in zip(judged, label, strict=True) if not np.isnan(own)]
    return np.mean([np.mean([own for was, own in read if was == one] or np.nanmean(label)) for one in judged])


@KNOWN.wrong("corrected_rate", "judge's own rate")
def believes_the_judge(judged: Any, label: Any) -> Any:
    return judged.mean()


@KNOWN.wrong("corrected_rate", "labelled replies alone")
def labels_alone(judged: Any, label: Any) -> Any:
    return np.nanmean(label)


@KNOWN.wrong("corrected_rate", "only the judge's yeses")
def no_missed_yeses(judged: Any, label: Any) -> Any:
    return judged.mean() * pd.Series(label[judged == 1]).mean()


@KNOWN.right("worst_subgroup")
def by_counting(rows: Any, columns: Any, least: int) -> Any:
    return lowest(rows, columns, least)[0]


@KNOWN.right("worst_subgroup")
def by_masks(rows: Any, columns: Any, least: int) -> Any:
    singles = [{column: value} for column in columns for value in set(rows[column])]
    masks = [
        (one | other, rows[list(one | other)].eq(pd.Series(one | other)).all(axis=1))
        for one in singles
        for other in singles
    ]
    return min((pair for pair in masks if pair[1].sum() >= least), key=lambda pair: rows["outcome"][pair[1]].mean())[0]


@KNOWN.wrong("worst_subgroup", "each pair of columns")
def no_pairs(rows: Any, columns: Any, least: int) -> Any:
    return lowest(rows, columns, least, widths=(1,))[0]


@KNOWN.wrong("worst_subgroup", "fewer than `least`")
def any_size(rows: Any, columns: Any, least: int) -> Any:
    return lowest(rows, columns, 1)[0]


@KNOWN.wrong("worst_subgroup", "best-served")
def the_best(rows: Any, columns: Any, least: int) -> Any:
    return lowest(rows.assign(outcome=1 - rows["outcome"]), columns, least)[0]


def rates_of(category: Any, selected: Any, left_out: str = "unknown") -> pd.DataFrame:
    names = sorted(set(category) - {left_out})
    rows = [(name, sum(category == name), selected[category == name].mean()) for name in names]
    return pd.DataFrame(rows, columns=["category", "people", "rate"])


@KNOWN.right("impact_ratios")
def by_names(category: Any, selected: Any) -> Any:
    return rates_of(category, selected).eval("ratio = rate / rate.max()")


@KNOWN.right("impact_ratios")
def with_an_index(category: Any, selected: Any) -> Any:
    return by_names(category, selected).set_index("category").sort_values("ratio")


@KNOWN.wrong("impact_ratios", "not by everyone's")
def over_everyone(category: Any, selected: Any) -> Any:
    table = rates_of(category, selected)
    return table.assign(ratio=table["rate"] / selected.mean())


@KNOWN.wrong("impact_ratios", "not by the lowest")
def over_the_lowest(category: Any, selected: Any) -> Any:
    return rates_of(category, selected).eval("ratio = rate / rate.min()")


@KNOWN.wrong("impact_ratios", '"unknown"')
def counts_the_unknown(category: Any, selected: Any) -> Any:
    return rates_of(category, selected, left_out="").eval("ratio = rate / rate.max()")
