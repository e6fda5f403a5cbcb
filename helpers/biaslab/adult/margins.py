"""Margins by formula: half the width of a 95% interval, with no random draws."""

import numpy as np
from numpy.typing import ArrayLike

Z = 1.96


def margin(*samples: ArrayLike) -> float:
    """The margin of one sample's share of 1s, or of the gap between two samples' (after Agresti and Caffo).

    >>> round(margin([0, 1] * 49), 3)
    0.098
    """
    # Adding one 1 and one 0 keeps the margin wide for a small group, even if nobody in it is selected.
    padded = [np.append(sample, [0, 1]) for sample in samples]
    return float(Z * np.sqrt(sum(sample.var() / len(sample) for sample in padded)))


def gap_margin(decision: ArrayLike, protected: ArrayLike) -> float:
    """The margin of the gap in selection rate.

    >>> round(gap_margin([0, 1, 1, 0] * 49, [True, False] * 98), 3)
    0.139
    """
    selected, member = np.asarray(decision), np.asarray(protected)
    return margin(selected[member], selected[~member])
