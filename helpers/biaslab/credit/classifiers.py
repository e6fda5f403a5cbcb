"""The paper's six classifiers: their search, their tuned parameters, and what each finds important."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tqdm.auto import tqdm

from biaslab.credit.german import ATTRIBUTES, NUMBERS, applicants
from biaslab.data.shipped import read_json
from biaslab.errors import LabError

Parameters = Mapping[str, Mapping[str, Any]]

# The paper names the parameters, and not the values that it tried. We leave out logistic regression's `penalty`,
# which versions of scikit-learn spell differently.
SPACES: dict[str, dict[str, list[Any]]] = {
    "random forest": {
        "n_estimators": [100, 200, 300],
        "max_depth": [5, 10, 20, None],
        "min_samples_split": [2, 5, 10],
        "min_samples_leaf": [1, 2, 4],
        "bootstrap": [True, False],
    },
    "logistic regression": {
        "C": [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100],
        "solver": ["liblinear", "newton-cholesky"],
    },
    "MLP": {
        "hidden_layer_sizes": [[16], [64], [32, 16]],
        "activation": ["relu", "tanh"],
        "solver": ["adam", "sgd"],
        "alpha": [0.001, 0.1, 1, 3],
        "learning_rate": ["constant", "adaptive"],
        "max_iter": [200, 400],
    },
    "k-NN": {
        "n_neighbors": [3, 5, 7, 9, 11, 15, 21],
        "weights": ["uniform", "distance"],
        "algorithm": ["ball_tree", "kd_tree", "brute"],
        "leaf_size": [10, 30],
        "p": [1, 2],
    },
    "XGBoost": {
        "n_estimators": [50, 100, 200, 300],
        "learning_rate": [0.01, 0.03, 0.1, 0.3],
        "max_depth": [2, 3, 5, 7],
        "colsample_bytree": [0.3, 0.6, 1.0],
    },
    "AdaBoost": {"n_estimators": [50, 100, 200, 300], "learning_rate": [0.03, 0.1, 0.3, 0.6, 1.0]},
}


class RecordedXGBoost:
    """XGBoost's real scores and importances, after training on the 800 rows. The library is hard to install."""

    def __init__(self) -> None:
        recording = read_json("credit_xgboost.json")
        self.parameters = recording["parameters"]
        self.scores = pd.Series(recording["scores"], dtype="float32")
        self.importances = pd.Series(recording["importances"])

    def predict_proba(self, people: pd.DataFrame) -> NDArray[np.float32]:
        if not _same_rows(people, applicants().reindex(people.index), ATTRIBUTES):
            raise LabError("XGBoost is recorded for the lab's own applicants. For others, pass recorded=False to fit.")
        good = self.scores.loc[people.index].to_numpy()
        return np.column_stack([1 - good, good])


def tuned_parameters() -> dict[str, dict[str, Any]]:
    """What `search` found on the 800 training rows.

    >>> list(tuned_parameters()["logistic regression"])
    ['C', 'solver']
    """
    return read_json("credit_parameters.json")


def search(train: pd.DataFrame, tries: int = 20) -> dict[str, dict[str, Any]]:
    """For each classifier, the most accurate of `tries` random settings, by five-fold cross-validation."""
    found = {}
    for name, settings in tqdm(SPACES.items(), desc="Search", unit="classifier", disable=None):
        space = {f"model__{parameter}": values for parameter, values in settings.items()}
        best = RandomizedSearchCV(_untrained(name, {}, train), space, n_iter=tries, cv=5, refit=False, random_state=0)
        chosen = _train(best, train).best_params_
        found[name] = {key.removeprefix("model__"): value for key, value in sorted(chosen.items())}
    return found


def fit(train: pd.DataFrame, parameters: Parameters, recorded: bool = True) -> dict[str, Any]:
    """Each named classifier, trained to predict `good` from those of the 20 attributes that `train` has.

    With the lab's own rows and settings, XGBoost is its recording, unless `recorded` is False.

    >>> people = applicants()
    >>> fitted = fit(people.query("split == 'train'"), {"k-NN": {"n_neighbors": 5}})
    >>> fitted["k-NN"].predict_proba(people.head(2)).shape
    (2, 2)
    """
    models: dict[str, Any] = {}
    for name, settings in parameters.items():
        if name == "XGBoost" and recorded and _is_recorded(settings, train):
            models[name] = RecordedXGBoost()
        else:
            models[name] = _train(_untrained(name, settings, train), train)
    return models


def importances(model: Any, train: pd.DataFrame) -> pd.Series:
    """How much a fitted model leans on each attribute, in the model's own units.

    For trees that is their own measure, added over the attribute's columns. For logistic regression it is the
    standard deviation of what the attribute adds to the sum.
    """
    if isinstance(model, RecordedXGBoost):
        return model.importances
    encoder, fitted = model["encoder"], model["model"]
    columns = {name: encoder.output_indices_[step] for step, _, (name, *_) in encoder.transformers}
    if isinstance(fitted, LogisticRegression):
        terms = encoder.transform(train) * fitted.coef_[0]
        return pd.Series({name: np.std(terms[:, place].sum(axis=1)) for name, place in columns.items()})
    if not hasattr(fitted, "feature_importances_"):
        raise LabError(f"{type(fitted).__name__} has no importances. Use logistic regression or a model made of trees.")
    return pd.Series({name: float(fitted.feature_importances_[place].sum()) for name, place in columns.items()})


def _is_recorded(settings: Mapping[str, Any], train: pd.DataFrame) -> bool:
    same_rows = _same_rows(train, applicants().query("split == 'train'"), [*ATTRIBUTES, "good"])
    return same_rows and settings == RecordedXGBoost().parameters


def _same_rows(given: pd.DataFrame, ours: pd.DataFrame, columns: list[str]) -> bool:
    return given.reindex(columns=columns).equals(ours[columns])


def _untrained(name: str, settings: Mapping[str, Any], train: pd.DataFrame) -> Pipeline:
    if name not in SPACES:
        raise LabError(f"There is no classifier called {name!r}. Choose from {', '.join(SPACES)}.")
    models = {
        "random forest": RandomForestClassifier(random_state=0),
        "logistic regression": LogisticRegression(random_state=0),
        "MLP": MLPClassifier(random_state=0),
        "k-NN": KNeighborsClassifier(),
        "AdaBoost": AdaBoostClassifier(random_state=0),
    }
    model = _xgboost() if name == "XGBoost" else models[name]
    present = [one for one in ATTRIBUTES if one in train]
    steps = [(StandardScaler() if one in NUMBERS else OneHotEncoder(handle_unknown="ignore"), [one]) for one in present]
    encoder = make_column_transformer(*steps, sparse_threshold=0)
    return Pipeline([("encoder", encoder), ("model", model.set_params(**settings))])


def _xgboost() -> Any:
    try:
        from xgboost import XGBClassifier
    except (ImportError, OSError, ValueError) as error:  # its own XGBoostError is a ValueError
        raise LabError(
            "Training XGBoost anew needs the package xgboost: install it with `pip install xgboost`, or keep the "
            f"lab's own rows and settings, which are recorded. ({str(error).strip()})"
        ) from None
    return XGBClassifier(random_state=0, n_jobs=1)


def _train(model: Any, train: pd.DataFrame) -> Any:
    # The MLP's `max_iter` is one of the tuned parameters, so reaching it is no fault.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(train, train["good"])
