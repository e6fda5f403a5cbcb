"""What a student's id draws in lab 1: a slice of the real tags, and a simulated tagger to audit."""

import pandas as pd

from biaslab.notebook.own import draw
from biaslab.notebook.sealed import own_case, practice_case

# Each of these years has a gap to explain in each of these templates, and the two lists' gaps have different causes.
SLICE_YEARS = [*range(1910, 1930), *range(2000, 2020)]
FIRST_TEMPLATES = [2, 3, 4, 7]
SECOND_TEMPLATES = [1, 5, 6]


def own_slice(student: object) -> tuple[int, list[int]]:
    """This student's year, and their two templates.

    >>> own_slice("ada")
    (2016, [2, 6])
    """
    [year] = draw(student, "year of lab 1", SLICE_YEARS)
    [first] = draw(student, "first template of lab 1", FIRST_TEMPLATES)
    [second] = draw(student, "second template of lab 1", SECOND_TEMPLATES)
    return year, sorted([first, second])


def sealed_tagger(student: object) -> pd.DataFrame:
    """This student's simulated tagger, with a row for each test sentence.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> case = sealed_tagger("ada")
    {'text/plain': 'Sealed case ...}
    """
    return _one_row_each(own_case(student))


def practice_tagger(number: int = 1) -> pd.DataFrame:
    """Practice case 1 or 2, in the same form.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> len(practice_tagger(1))
    Practice case 1. It is simulated: no real system gave this table.
    54000
    """
    return _one_row_each(practice_case(number))


def _one_row_each(tally: pd.DataFrame) -> pd.DataFrame:
    """The deal stores how many sentences are alike. `count` lets the lab's weighted measures read the rows."""
    rows = tally.loc[tally.index.repeat(tally["sentences"])].drop(columns="sentences")
    rows = rows.sample(frac=1, random_state=0, ignore_index=True)
    return rows.assign(missed=rows["tag"] != "B-PER", count=1)
