"""The routine steps of lab 4: split a table, encode, fit, probe, and sum up the decisions with their margins."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biaslab.errors import LabError

FEWEST = 10
TRAINING_SHARE = 0.7
Z = 1.96  # a margin is half the width of a 95% interval


def split_people(people: pd.DataFrame, group: str, protected: object, label: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and held-out rows, with the columns `protected` and `label`. Each has some of both groups.

    >>> people = pd.DataFrame({"sex": ["F", "M"] * 10, "hired": [0, 0, 1, 1] * 5})
    >>> [len(rows) for rows in split_people(people, "sex", "F", "hired")]
    [14, 6]
    """
    is_protected = people[group].str.casefold() == str(protected).strip().casefold()
    if min(is_protected.sum(), (~is_protected).sum()) < FEWEST:
        sizes = people[group].value_counts().head(8).to_dict()
        raise LabError(
            f"It takes {FEWEST} people who are {protected!r} and {FEWEST} who are not. "
            f"The column {group!r} holds {sizes}."
        )
    for name, meant in {"label": label, "protected": group}.items():
        if name in people.columns and name != meant:
            raise LabError(f"The lab needs the name {name!r} for a column of its own. Rename yours in the file.")
    people = people.assign(label=people[label], protected=is_protected)
    train = people.groupby("protected").sample(frac=TRAINING_SHARE, random_state=0)
    if train["label"].nunique() < 2:
        raise LabError(f"Every training row has the same {label!r}, so there is nothing to learn. Choose another.")
    return train.reset_index(drop=True), people.drop(train.index).reset_index(drop=True)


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
