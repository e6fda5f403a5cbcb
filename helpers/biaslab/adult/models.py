"""The routine steps of lab 4: encode, fit, probe, and sum up the decisions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biaslab.adult.margins import gap_margin


def new_encoder(numbers: list[str], categories: list[str]) -> Any:
    """A scikit-learn transformer that puts numbers on one scale, and gives each category a column of 1s and 0s.

    >>> new_encoder(["age"], ["sex"]).fit_transform(pd.DataFrame({"age": [20, 40], "sex": ["F", "M"]})).tolist()
    [[-1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    """
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    return make_column_transformer((StandardScaler(), numbers), (OneHotEncoder(handle_unknown="ignore"), categories))


def logistic(x: Any, y: ArrayLike, weights: ArrayLike | None = None) -> Any:
    """scikit-learn's `LogisticRegression`, fitted to these rows.

    >>> logistic([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0], [3]]).tolist()
    [0, 1]
    """
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver="newton-cholesky").fit(x, y, weights)


def compare(decisions: pd.DataFrame, people: pd.DataFrame, gap: Callable[[Any, Any], float]) -> pd.DataFrame:
    """A row for each column of decisions, as it falls on these people. `gap` takes decisions, and who is protected.

    >>> people = pd.DataFrame({"protected": [True, False], "label": [0, 1]})
    >>> compare(pd.DataFrame({"everyone": [1, 1]}), people, gap=lambda decision, protected: 0).round(2)
              accuracy  women  men  gap  gap ±
    everyone       0.5    1.0  1.0  0.0   0.75
    """
    women = people["protected"].to_numpy()
    found = {}
    for method, column in decisions.loc[people.index].items():
        decision = column.to_numpy(dtype=int)
        found[method] = {
            "accuracy": np.mean(decision == people["label"]),
            "women": decision[women].mean(),
            "men": decision[~women].mean(),
            "gap": gap(decision, women),
            "gap ±": gap_margin(decision, women),
        }
    return pd.DataFrame(found, dtype=float).T


def probe(encoder: Any, model: Any, train: pd.DataFrame, people: pd.DataFrame) -> dict[str, float]:
    """The share of decisions about these people that each flip changes, and how well the features give sex away.

    >>> people = pd.DataFrame({"sex": ["Female", "Male"], "protected": [True, False], "relationship": "Unmarried"})
    >>> encoder = new_encoder([], ["sex"]).fit(people)
    >>> probe(encoder, logistic(encoder.transform(people), [0, 1]), people, people)
    {'flip sex': 1.0, 'flip spouse too': 1.0, 'AUC for sex': 1.0}
    """
    from sklearn.metrics import roc_auc_score

    flipped = people.assign(sex=np.where(people["protected"], "Male", "Female"))
    spouses = {"relationship": {"Husband": "Wife", "Wife": "Husband"}}
    x, found = encoder.transform(people), {}
    for flip, others in {"flip sex": flipped, "flip spouse too": flipped.replace(spouses)}.items():
        found[flip] = float(np.mean(model.predict(encoder.transform(others)) != model.predict(x)))
    guess = logistic(encoder.transform(train), train["protected"]).predict_proba(x)[:, 1]
    return found | {"AUC for sex": float(roc_auc_score(people["protected"], guess))}
