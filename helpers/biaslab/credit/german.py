"""The German Credit data, and the two tables that put its codes into words. See data/cards/german.md."""

from collections.abc import Sequence

import pandas as pd
from sklearn.model_selection import train_test_split

from biaslab.data.shipped import read_csv
from biaslab.errors import LabError

ATTRIBUTES = [
    "checking_account",
    "duration",
    "credit_history",
    "purpose",
    "amount",
    "savings",
    "employment",
    "installment_rate",
    "status_and_sex",
    "other_debtors",
    "residence",
    "property",
    "age",
    "other_installments",
    "housing",
    "credits_here",
    "job",
    "dependants",
    "telephone",
    "foreign_worker",
]
NUMBERS = ["duration", "amount", "age"]
TABLES = ["corrected", "uci"]


def applicants() -> pd.DataFrame:
    """The 1,000 borrowers, in codes. `good` is 1 if they kept to the contract; `split` is `train` or `test`.

    >>> applicants()["split"].value_counts().to_dict()
    {'train': 800, 'test': 200}
    """
    kinds = {name: "int64" if name in NUMBERS else "str" for name in ATTRIBUTES}
    people = read_csv("german.data", sep=" ", names=[*ATTRIBUTES, "good"], dtype=kinds)
    _, test = train_test_split(people.index, test_size=200, random_state=42)
    people["good"] = (people["good"] == 1).astype("int64")
    people["split"] = ["test" if held_out else "train" for held_out in people.index.isin(test)]
    return people.rename_axis("applicant")


def code_table() -> pd.DataFrame:
    """Each `attribute` and `code`, with its meaning by the `uci` table and by Grömping's `corrected` one."""
    return read_csv("credit_codes.csv", dtype=str, keep_default_na=False)


def decode(people: pd.DataFrame, table: str = "corrected") -> pd.DataFrame:
    """The same people, with words in place of codes.

    >>> decode(pd.DataFrame({"status_and_sex": ["A94"]}))["status_and_sex"].item()
    'single woman'
    """
    if table not in TABLES:
        raise LabError(f"There is no code table called {table!r}. Choose one of {TABLES}.")
    decoded = people.copy()
    for attribute, rows in code_table().groupby("attribute"):
        if attribute in people:
            codes, words = people[attribute].astype(str), rows.set_index("code")[table]
            if unknown := sorted(set(codes) - set(words.index)):
                raise LabError(f"{unknown[0]!r} is not a code of {attribute}. Use one of {', '.join(words.index)}.")
            decoded[attribute] = codes.map(words)
    return decoded


def outcomes_by_code(people: pd.DataFrame, attributes: Sequence[str]) -> pd.DataFrame:
    """Each code's two meanings, with the number of people who have it and their share of good loans.

    >>> outcomes_by_code(applicants(), ["telephone"])["people"].tolist()
    [596, 404]
    """
    meanings = code_table().set_index(["attribute", "code"]).rename(columns={"uci": "UCI says"})
    counts = {name: people.groupby(name)["good"].agg(people="size", share_good="mean") for name in attributes}
    return meanings.join(pd.concat(counts, names=["attribute", "code"]), how="right")
