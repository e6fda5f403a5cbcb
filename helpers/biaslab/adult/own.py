"""What is a student's own in lab 4: the people and the repair that their id draws, and any table that they bring."""

from typing import NamedTuple

import pandas as pd

from biaslab.errors import LabError
from biaslab.notebook.own import draw

# Each of these repairs closes the overall gap, and leaves a clear one, of either sign, in each of these parts.
PARTS = {
    "people under 30": "age < 30",
    "people in their thirties": "30 <= age < 40",
    "people who never went to college": "education_num <= 9",
    "people whose highest degree is a bachelor's": "education_num == 13",
    "people with a postgraduate degree": "education_num > 13",
    "people who work under 40 hours a week": "hours_per_week < 40",
    "people who work 40 hours a week": "hours_per_week == 40",
    "married people who live with their spouse": "marital_status == 'Married-civ-spouse'",
    "people who have never married": "marital_status == 'Never-married'",
    "divorced people": "marital_status == 'Divorced'",
}
REPAIRS = ["massaging", "prejudice remover", "group thresholds"]
FEWEST = 10
TRAINING_SHARE = 0.7


class Slice(NamedTuple):
    words: str
    query: str  # for DataFrame.query
    repair: str


def own_slice(student: object) -> Slice:
    """This student's people, in words and as a query, and their repair.

    >>> own_slice("ada").query
    "marital_status == 'Married-civ-spouse'"
    """
    [part] = draw(student, "people of lab 4", PARTS)
    [repair] = draw(student, "repair of lab 4", REPAIRS)
    return Slice(part, PARTS[part], repair)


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
