"""The paper's six classifiers: their search, their tuned parameters, and what each finds important."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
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

from biaslab.credit.german import ATTRIBUTES, NUMBERS
from biaslab.data.shipped import opened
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


def tuned_parameters() -> dict[str, dict[str, Any]]:
    """What `search` found on the 800 training rows."""
    return dict(json.load(opened("credit_parameters.json")))


def search(train: pd.DataFrame, tries: int = 20) -> dict[str, dict[str, Any]]:
    """For each classifier, the most accurate of `tries` random settings, by five-fold cross-validation."""
    found, untuned = {}, _available({name: {} for name in SPACES}, train)
    for name, pipeline in tqdm(untuned.items(), desc="Search", unit="classifier"):
        space = {f"model__{parameter}": values for parameter, values in SPACES[name].items()}
        with _capped_training():
            best = RandomizedSearchCV(pipeline, space, n_iter=tries, cv=5, refit=False, random_state=0)
            best.fit(train, train["good"])
        found[name] = {key.removeprefix("model__"): value for key, value in sorted(best.best_params_.items())}
    return found


def fit(train: pd.DataFrame, parameters: Parameters) -> dict[str, Pipeline]:
    """Each named classifier, trained to predict `good` from those of the 20 attributes that `train` has."""
    with _capped_training():
        return {name: model.fit(train, train["good"]) for name, model in _available(parameters, train).items()}


def importances(model: Pipeline, train: pd.DataFrame) -> pd.Series:
    """How much a fitted model leans on each attribute, in the model's own units.

    For trees that is their own measure, added over the attribute's columns. For logistic regression it is the
    standard deviation of what the attribute adds to the sum.
    """
    encoder, fitted = model["encoder"], model["model"]
    columns = {name: encoder.output_indices_[step] for step, _, (name, *_) in encoder.transformers}
    if isinstance(fitted, LogisticRegression):
        terms = encoder.transform(train) * fitted.coef_[0]
        return pd.Series({name: np.std(terms[:, place].sum(axis=1)) for name, place in columns.items()})
    if not hasattr(fitted, "feature_importances_"):
        raise LabError(f"{type(fitted).__name__} has no importances. Use logistic regression or a model made of trees.")
    return pd.Series({name: float(fitted.feature_importances_[place].sum()) for name, place in columns.items()})


def _available(parameters: Parameters, train: pd.DataFrame) -> dict[str, Pipeline]:
    if unknown := [name for name in parameters if name not in SPACES]:
        raise LabError(f"There is no classifier called {unknown[0]!r}. Choose from {', '.join(SPACES)}.")
    models = {}
    for name, settings in parameters.items():
        if (model := _untrained(name)) is not None:
            steps = [
                (StandardScaler() if one in NUMBERS else OneHotEncoder(handle_unknown="ignore"), [one])
                for one in ATTRIBUTES
                if one in train
            ]
            encoder = make_column_transformer(*steps, sparse_threshold=0)
            models[name] = Pipeline([("encoder", encoder), ("model", model.set_params(**settings))])
    return models


def _untrained(name: str) -> Any:
    if name != "XGBoost":
        return {
            "random forest": RandomForestClassifier(random_state=0),
            "logistic regression": LogisticRegression(random_state=0),
            "MLP": MLPClassifier(random_state=0),
            "k-NN": KNeighborsClassifier(),
            "AdaBoost": AdaBoostClassifier(random_state=0),
        }[name]
    try:
        from xgboost import XGBClassifier
    except (ImportError, OSError, ValueError):  # without OpenMP it raises XGBoostError, a ValueError
        print(
            "XGBoost could not be loaded, so it is left out, and the rest of the lab goes on. To get it on a Mac, run "
            "`brew install libomp`; elsewhere, `pip install xgboost`. Then restart the kernel."
        )
        return None
    return XGBClassifier(random_state=0, n_jobs=1)


@contextmanager
def _capped_training() -> Iterator[None]:
    """The MLP's `max_iter` is one of the tuned parameters, so reaching it is no fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
