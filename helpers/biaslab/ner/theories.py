"""How much of a gap a theory explains."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biaslab.errors import LabError

DRAWS = 1000
WITH_INTERVALS = ["gap from the mix", "gap among the marked", "gap among the others"]


def split_gap(names: pd.DataFrame, marked: ArrayLike) -> dict[str, str]:
    """Errors and gaps among the names that a theory marks, and among the others. All are weighted by `count`.

    The 95% intervals come from a bootstrap of the names.

    >>> town = pd.DataFrame({"sex": list("FFMM"), "missed": [True, False] * 2, "count": [2, 8, 1, 9]})
    >>> split_gap(town, [True, False] * 2)["gap from the mix"]
    '0.100 (...)'
    """
    if np.shape(marked) != (len(names),) or set(np.asarray(marked).tolist()) != {True, False}:
        raise LabError("A theory needs True or False for each row of the names, and some of each.")
    group = 2 * np.asarray(marked, dtype=bool) + (names["sex"] == "F").to_numpy()
    born = names["count"].to_numpy(dtype=float)
    lost = born * names["missed"].to_numpy(dtype=bool)
    in_group = np.array([group == number for number in range(4)])
    amounts = np.concatenate([in_group * born, in_group * lost])  # a column for each name

    rng, draws = np.random.default_rng(0), []
    for _ in range(DRAWS):
        drawn = rng.integers(len(names), size=len(names))
        times_drawn = np.bincount(drawn, minlength=len(names))
        draws.append(_figures(amounts @ times_drawn))
    ends = pd.DataFrame(draws).quantile([0.025, 0.975])

    shown = {row: f"{value:.3f}" for row, value in _figures(amounts.sum(axis=1)).items()}
    for row in WITH_INTERVALS:
        low, high = ends[row]
        shown[row] += f" ({low:.3f} to {high:.3f})"
    return shown


def _figures(sums: NDArray[np.float64]) -> dict[str, float]:
    """Births and misses each have two rows, the others and the marked, and two columns, boys and girls."""
    births, misses = sums.reshape(2, 2, 2)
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
