"""Margins by formula: half the width of a 95% interval, with no random draws."""

import numpy as np
import pandas as pd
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


def price_margins(people: pd.DataFrame) -> dict[str, float]:
    """The margins of the accuracy lost from `before` to `after`, and of the gaps in TPR and FPR after.

    >>> people = pd.DataFrame({"label": [0, 1], "protected": [True, False], "before": [0, 1], "after": [0, 1]})
    >>> price_margins(people)["lost ±"]
    0.0
    """
    label, protected = people["label"].to_numpy(), people["protected"].to_numpy()
    old, new = people["before"].to_numpy(), people["after"].to_numpy()
    # Both rules decide about the same people, so their difference is paired.
    lost = (old == label).astype(int) - (new == label).astype(int)
    return {
        "lost ±": float(Z * lost.std() / np.sqrt(len(lost))),
        "TPR ±": gap_margin(new[label == 1], protected[label == 1]),
        "FPR ±": gap_margin(new[label == 0], protected[label == 0]),
    }
