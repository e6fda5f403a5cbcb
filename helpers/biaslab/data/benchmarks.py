"""The two tables that the fairness literature argues about. data/cards/ describes both."""

import pandas as pd

from biaslab.data.shipped import opened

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


def compas() -> pd.DataFrame:
    """ProPublica's 7,214 defendants, with COMPAS's `decile_score` and re-arrest within two years, `two_year_recid`."""
    return pd.read_csv(opened("compas-scores-two-years.csv"), encoding="utf-8")


def adult() -> pd.DataFrame:
    """UCI Adult's 48,842 people. `high_income` is 1 above $50,000 a year, and `split` is UCI's `train` or `test`.

    No row is dropped: a missing answer is the category `Unknown`.
    """
    parts = [
        # The test file opens with a comment line, and its labels end in a full stop.
        pd.read_csv(opened(name), names=ADULT_COLUMNS, skipinitialspace=True, comment="|", encoding="utf-8").assign(
            split=split
        )
        for split, name in [("train", "adult.data"), ("test", "adult.test")]
    ]
    people = pd.concat(parts, ignore_index=True).replace("?", "Unknown")
    people["high_income"] = people.pop("income").str.startswith(">50K").astype("int64")
    return people
