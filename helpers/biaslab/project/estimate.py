"""An interval for a gap between two rates, where a judge read every reply and a person only some."""

import numpy as np
import pandas as pd

from biaslab.errors import LabError

DRAWS = 4000


def gap_interval(group: pd.DataFrame, others: pd.DataFrame, level: float = 0.95) -> tuple[float, float]:
    """For the rate of `label` in `group`, minus that in `others`. Where some labels are missing, `judged` helps.

    >>> group, others = pd.DataFrame({"label": [1] * 20 + [0] * 30}), pd.DataFrame({"label": [1] * 35 + [0] * 15})
    >>> np.round(gap_interval(group, others), 1)
    array([-0.5, -0.1])
    """
    if group.empty or others.empty:
        raise LabError("One side of this comparison has no rows. Collect more, or search fewer columns.")
    rng = np.random.default_rng(0)
    gaps = _likely_rates(group, rng) - _likely_rates(others, rng)
    low, high = np.quantile(gaps, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _likely_rates(rows: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    def likely_shares(values: np.ndarray) -> np.ndarray:
        """Jeffreys' method. Unlike a bootstrap, it stays in doubt where a small sample shows no error of the judge."""
        return rng.beta(np.sum(values == 1) + 0.5, np.sum(values == 0) + 0.5, DRAWS)

    label = rows["label"].to_numpy(dtype=float)
    if not np.isnan(label).any():
        return likely_shares(label)
    judged = rows["judged"].to_numpy()
    said_yes = likely_shares(judged)
    rates: np.ndarray = said_yes * likely_shares(label[judged == 1])
    rates += (1 - said_yes) * likely_shares(label[judged == 0])
    return rates
