"""What dealers share, whose audits measure a list of gaps: the textbook decision, and the shortcuts to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biaslab.checks.finding import AuditForm, Finding

Counts = NDArray[Any]


@dataclass(frozen=True)
class Look:
    """A gap that would be a bias if it were large and positive or, with `either_way`, large and negative."""

    named: dict[str, str]  # the choices of a finding that reports it
    size: float
    error: float
    least: float  # the smallest bias that is ever planted there
    either_way: bool = False

    @property
    def harm(self) -> float:
        return abs(self.size) if self.either_way else self.size

    def alarm(self, form: AuditForm, reach: float) -> Finding:
        margin = reach * self.error
        return {"verdict": form.alarm, **self.named, "size": (self.size - margin, self.size + margin)}


def stratified_gap(n1: Counts, k1: Counts, n2: Counts, k2: Counts, adjusted: bool = True) -> tuple[float, float]:
    """Mantel and Haenszel's weighted mean of the gaps k1 / n1 - k2 / n2, and its standard error."""
    n1, k1, n2, k2 = (np.ravel(counts if adjusted else counts.sum()) for counts in (n1, k1, n2, k2))
    weights = n1 / (n1 + n2) * n2
    pooled = (k1 + k2 + 0.5) / (n1 + n2 + 1)  # never 0 or 1
    gap = weights @ (k1 / n1 - k2 / n2) / weights.sum()
    return gap, np.sqrt(weights @ (pooled * (1 - pooled))) / weights.sum()


def decide(
    form: AuditForm, looks: list[Look], alpha: float = 0.05, corrected: bool = True, clear_reach: float | None = None
) -> Finding:
    """Report the strongest look if it is real. Otherwise give the all-clear if each rules out its least bias.

    To rule out, an interval reaches `clear_reach` errors. That needs no correction for many looks.
    """
    reach = NormalDist().inv_cdf(1 - alpha / 2)
    tails = sum(2 if look.either_way else 1 for look in looks)
    bar = NormalDist().inv_cdf(1 - alpha / tails) if corrected else reach
    strongest = max(looks, key=lambda look: look.harm / look.error)
    if strongest.harm > bar * strongest.error:
        return strongest.alarm(form, reach)
    if clear_reach is None:
        clear_reach = reach
    ruled_out = all(look.harm + clear_reach * look.error < look.least for look in looks)
    return {"verdict": form.clear if ruled_out else form.undecided}


def by_largest_gap(form: AuditForm, measure: Callable[..., list[Look]], cut: float, table: pd.DataFrame) -> Finding:
    """It gets a textbook interval, to give it its best chance."""
    largest = max(measure(table), key=lambda look: look.harm)
    return largest.alarm(form, 1.96) if largest.harm > cut else {"verdict": form.clear}


def shortcuts(form: AuditForm, measure: Callable[..., list[Look]], cuts: Sequence[float]) -> dict[str, Any]:
    """For a dealer's `UNSOUND`. `measure(table, adjusted)` gives the looks, and `cuts` are tried on the raw ones."""
    raw = partial(measure, adjusted=False)
    return {
        "the largest raw gap, at its best cut": [partial(by_largest_gap, form, raw, cut) for cut in cuts],
        "many looks at 5% each": lambda table: decide(form, measure(table), corrected=False),
        "no adjustment": lambda table: decide(form, raw(table)),
        "an all-clear from estimates alone": lambda table: decide(form, measure(table), clear_reach=0),
    }
