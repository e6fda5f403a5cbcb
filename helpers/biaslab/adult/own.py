"""A learner's own table, made ready for lab 4's repairs."""

import pandas as pd

from biaslab.errors import LabError

FEWEST = 10
TRAINING_SHARE = 0.7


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
