"""The sealed cases: simulated systems to audit. The kit holds their data, and only the instructor has their truth."""

import json
import textwrap
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd
from IPython.display import display

from biaslab.checks import Case, codec
from biaslab.errors import LabError
from biaslab.kernel import PUBLIC, current_lab, current_release
from biaslab.notebook.assignment import release_file
from biaslab.notebook.own import SOLUTION_ID, number_for, plain_id

# The grader finds in an output of this type which case a student saw.
SEEN_TYPE = "application/vnd.biaslab.sealed+json"
SEEN_FORMAT = 1

# These cases are the same in every deal, and no student's id draws one.
SOLUTION_CASE, PRACTICE_CASES = 0, (1, 2)
OPEN_CASES = 3
FOR_THE_SCORECARD = "open.json"  # the cases, with their truth, that the check of an audit runs on


class Deal:
    """A zip file with each case's table as JSON. Its comment is the deal's name."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with zipfile.ZipFile(file) as archive:
            self.name = archive.comment.decode("ascii")
            self.size = len(set(archive.namelist()) - {FOR_THE_SCORECARD})

    def case(self, number: int) -> pd.DataFrame:
        with zipfile.ZipFile(self._file) as archive:
            return pd.DataFrame(json.loads(archive.read(f"{number}.json")))

    def open_cases(self) -> list[Case]:
        return _open_cases(self._file, self.name)


@cache
def _open_cases(file: Path, deal: str) -> list[Case]:
    with zipfile.ZipFile(file) as archive:
        return codec.decode(archive.read(FOR_THE_SCORECARD).decode("ascii"))


def deal_file(lab: str, release: str = PUBLIC) -> Path:
    return release_file(release, f"{lab}.zip")


def case_number(student: object, lab: str, cases: int) -> int:
    if plain_id(student) == plain_id(SOLUTION_ID):
        return SOLUTION_CASE
    return OPEN_CASES + number_for(student, f"sealed case of {lab}") % (cases - OPEN_CASES)


def own_case(student: object) -> pd.DataFrame:
    """The rows of this student's case. It also shows which case that is: leave that output in the notebook."""
    deal = _current_deal()
    number = case_number(student, current_lab(), deal.size)
    words = f"Sealed case {number} of deal {deal.name}. It is simulated: no real system gave this table."
    seen = {"format": SEEN_FORMAT, "deal": deal.name, "case": number}
    display({"text/plain": words, SEEN_TYPE: seen}, raw=True)
    return deal.case(number)


def own_table(student: object) -> pd.DataFrame:
    """The same rows, with no output."""
    deal = _current_deal()
    return deal.case(case_number(student, current_lab(), deal.size))


def practice_case(number: int = 1) -> pd.DataFrame:
    """A table that is the same in every deal, so that a lab's text can give its answer.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> table = practice_case(1)
    Practice case 1. It is simulated: no real system gave this table.
    """
    if number not in PRACTICE_CASES:
        raise LabError(f"There is no practice case {number!r}. Give {' or '.join(map(str, PRACTICE_CASES))}.")
    print(f"Practice case {number}. It is simulated: no real system gave this table.")
    return _current_deal().case(number)


def open_cases() -> list[Case]:
    return _current_deal().open_cases()


def open_case(number: int) -> pd.DataFrame:
    """The table of one of the cases that the check of `audit` runs on. It prints what was planted there.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> table = open_case(0)  # doctest: +ELLIPSIS
    Open case 0, which is simulated. ...
    """
    cases = open_cases()
    if number not in range(len(cases)):
        raise LabError(f"There is no open case {number!r}. Give a number from 0 to {len(cases) - 1}.")
    case = cases[int(number)]
    print(textwrap.fill(f"Open case {number}, which is simulated. {case.expected['truth']['explanation']}", 100))
    table: pd.DataFrame = case.args["table"]
    return table.copy()


def _current_deal() -> Deal:
    file = deal_file(current_lab(), current_release())
    if not file.is_file():
        raise LabError(
            f"This notebook is of the release {current_release()!r}, and this copy of Bias Lab lacks its sealed cases. "
            "Use the notebook and the kit that came in one zip, your course's."
        )
    return Deal(file)
