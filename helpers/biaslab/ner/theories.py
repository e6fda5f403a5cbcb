"""How much of a gap a theory explains."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biaslab.errors import LabError

DRAWS = 30_000  # with 1,000, the seed can move an end by 0.04
COMMONEST = 20  # names of each kind, which are drawn one by one
WITH_INTERVALS = ["gap from the mix", "gap among the marked", "gap among the others"]


def split_gap(names: pd.DataFrame, marked: ArrayLike) -> dict[str, str]:
    """Errors and gaps among the names that a theory marks, and among the others. All are weighted by `count`.

    The 95% intervals come from a Poisson bootstrap of the names.

    >>> town = pd.DataFrame({"sex": list("FFMM"), "missed": [True, False] * 2, "count": [2, 8, 1, 9]})
    >>> split_gap(town, [True, False] * 2)["gap from the mix"]
    '0.100 (...)'
    """
    if np.shape(marked) != (len(names),) or set(np.asarray(marked).tolist()) != {True, False}:
        raise LabError("A theory needs True or False for each row of the names, and some of each.")
    group = 2 * np.asarray(marked, dtype=bool) + (names["sex"] == "F").to_numpy()
    born = names["count"].to_numpy(dtype=float)
    missed = names["missed"].to_numpy(dtype=bool)
    lost = [born[(group == number) & missed] for number in range(4)]
    kept = [born[(group == number) & ~missed] for number in range(4)]

    rng = np.random.default_rng(0)
    drawn = np.array([_drawn_totals(counts, rng) for counts in kept + lost])
    ends = pd.DataFrame(_figures(drawn)).quantile([0.025, 0.975])

    totals = np.array([counts.sum() for counts in kept + lost])
    shown = {row: f"{value:.3f}" for row, value in _figures(totals).items()}
    for row in WITH_INTERVALS:
        low, high = ends[row]
        shown[row] += f" ({low:.3f} to {high:.3f})"
    return shown


def _drawn_totals(counts: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """In a draw, each name comes once on average. The many rarer ones add up to a normal total, which is quick."""
    ordered = np.sort(counts)
    rarer, commonest = ordered[:-COMMONEST], ordered[-COMMONEST:]
    totals = rng.normal(rarer.sum(), np.sqrt(np.sum(rarer**2)), DRAWS)
    for count in commonest:
        totals += count * rng.poisson(1, DRAWS)
    return totals


def _figures(totals: NDArray[np.float64]) -> dict[str, Any]:
    """Hits and misses each have two rows, the others and the marked, and two columns, boys and girls."""
    hits, misses = totals.reshape(2, 2, 2, *totals.shape[1:])
    births = hits + misses
    with np.errstate(invalid="ignore"):  # where a theory marks no boy, say, their error is nan
        boys, girls = misses.sum(axis=0) / births.sum(axis=0)
        others, marked = misses.sum(axis=1) / births.sum(axis=1)
        boys_marked, girls_marked = births[1] / births.sum(axis=0)
        (other_boys, other_girls), (marked_boys, marked_girls) = misses / births
    return {
        "error on the marked": marked,
        "error on the others": others,
        "share of girls marked": girls_marked,
        "share of boys marked": boys_marked,
        "whole gap": girls - boys,
        "gap from the mix": (girls_marked - boys_marked) * (marked - others),
        "gap among the marked": marked_girls - marked_boys,
        "gap among the others": other_girls - other_boys,
    }
