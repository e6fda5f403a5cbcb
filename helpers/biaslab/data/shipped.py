"""The kit's own tables. data/cards/ describes each."""

import io
import json
from typing import Any

import pandas as pd

from biaslab.files.spreadsheet import read_bytes
from biaslab.paths import kit_path

ADULT_COLUMNS = [
    "age",
    "workclass",
    "fnlwgt",
    "education",
    "education_num",
    "marital_status",
    "occupation",
    "relationship",
    "race",
    "sex",
    "capital_gain",
    "capital_loss",
    "hours_per_week",
    "native_country",
    "income",
]


def read_csv(name: str, **options: Any) -> pd.DataFrame:
    """A file of the data folder. If it is missing, that is one plain message."""
    raw = io.BytesIO(read_bytes(kit_path("data", name)))
    table: pd.DataFrame = pd.read_csv(raw, compression="gzip" if name.endswith(".gz") else None, **options)
    return table


def read_json(name: str) -> dict[str, Any]:
    return dict(json.loads(read_bytes(kit_path("data", name))))


def compas() -> pd.DataFrame:
    """ProPublica's defendants, with COMPAS's `decile_score` and re-arrest within two years, `two_year_recid`.

    >>> len(compas())
    7214
    """
    return read_csv("compas-scores-two-years.csv")


def adult() -> pd.DataFrame:
    """UCI Adult's people. `high_income` is 1 above $50,000 a year. A missing answer is the category `Unknown`.

    >>> adult()["split"].value_counts().to_dict()
    {'train': 32561, 'test': 16281}
    """
    # The test file opens with a comment line, and its labels end in a full stop.
    layout = {"names": ADULT_COLUMNS, "skipinitialspace": True, "comment": "|"}
    train, test = read_csv("adult.data", **layout), read_csv("adult.test", **layout)
    people = pd.concat([train.assign(split="train"), test.assign(split="test")], ignore_index=True)
    people["high_income"] = people.pop("income").str.startswith(">50K").astype("int64")
    return people.replace("?", "Unknown")


def places() -> pd.DataFrame:
    """A short list of one-word place names: `place`, and its `kind` (city, state, country or continent)."""
    return read_csv("places.csv")


def geonames() -> pd.DataFrame:
    """The one-word names of continents, countries, US states, and cities of 100,000 or more: `place` and `kind`.

    >>> geonames().set_index("place").loc["Charlotte", "kind"]
    'city'
    """
    return read_csv("geonames.csv", keep_default_na=False)
