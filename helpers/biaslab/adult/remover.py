"""Logistic regression with a fairness penalty: the prejudice remover of Kamishima, Akaho, Asoh and Sakuma (2012).

The penalty is the learner's own function. This module only does the minimising.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from biaslab.errors import LabError

Vector = NDArray[np.float64]
Penalty = Callable[[Vector, Vector], float]


@dataclass(frozen=True)
class Model:
    weights: Vector
    intercept: float

    def probability(self, features: Any) -> Vector:
        """The probability of label 1, for each row."""
        return np.asarray(expit(features @ self.weights + self.intercept))


def fit(features: Any, label: ArrayLike, group: ArrayLike, penalty: Penalty, strength: float) -> Model:
    """Minimise the mean log loss plus `strength * penalty(rates, shares)`. `features` may be dense or sparse.

    `rates` are the groups' mean predicted probabilities, and `shares` their parts of the rows.
    At strength 0 this is scikit-learn's LogisticRegression, with its default shrinkage of the weights.

    >>> features = np.array([[0.0], [1.0], [2.0], [3.0]])
    >>> model = fit(features, [0, 0, 1, 1], list("aabb"), lambda rates, shares: rates.var(), strength=1000)
    >>> model.probability(features).round(1)
    array([0.5, 0.5, 0.5, 0.5])
    """
    truth = np.asarray(label, dtype=float)
    _, member, sizes = np.unique(np.asarray(group), return_inverse=True, return_counts=True)
    rows = features.shape[0]
    if not rows == len(truth) == len(member):
        raise LabError(f"There are {rows} rows of features, {len(truth)} labels and {len(member)} groups. Match them.")
    if set(truth) != {0, 1}:
        raise LabError("The labels must be 0 and 1, with some of each. Choose another column, or add rows.")
    if not strength >= 0:
        raise LabError(f"The strength must be 0 or more, not {strength}.")

    def cost(rates: Vector) -> float:
        value = float(penalty(rates.copy(), sizes / rows))
        if not np.isfinite(value):
            raise LabError(f"The penalty is {value} for the rates {rates.tolist()}. It must return a finite number.")
        return strength * value

    def loss_and_gradient(parameters: Vector) -> tuple[float, Vector]:
        weights = parameters[:-1]
        logit = features @ weights + parameters[-1]
        probability = expit(logit)
        rates = np.clip(np.bincount(member, probability) / sizes, 1e-5, 1 - 1e-5)
        # The penalty sees one number for each group, so its slope is cheap to measure, and nobody has to derive it.
        slopes = np.array([(cost(rates + step) - cost(rates - step)) / 2e-6 for step in 1e-6 * np.eye(len(rates))])
        loss = (np.logaddexp(0, logit).sum() - truth @ logit + weights @ weights / 2) / rows + cost(rates)
        by_logit = (probability - truth) / rows + (slopes / sizes)[member] * probability * (1 - probability)
        return loss, np.append(features.T @ by_logit + weights / rows, by_logit.sum())

    start = np.zeros(features.shape[1] + 1)
    options = {"maxiter": 2000, "maxcor": 50, "ftol": 1e-11}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    if not np.abs(found.jac).max() < 1e-3:
        raise LabError(
            f"Training did not settle at strength {strength:g}. Try a lower one, put the features on one scale, "
            "and do not round the penalty."
        )
    return Model(found.x[:-1], float(found.x[-1]))
