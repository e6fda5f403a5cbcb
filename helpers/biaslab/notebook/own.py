"""What `STUDENT` draws. The same id draws the same on every machine, whatever its case, spaces and full stop."""

import hashlib
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from biaslab.errors import LabError

SOLUTION_ID = "worked solution"
NO_ID = 'Put your student id between the quotes in the line STUDENT = "" near the top, and run that cell.'
# Only at an id's ends. Inside one, punctuation can tell two people apart: j.li and jl.i, or groups 1.1 and 11.
STRAY = ".,;:!?'\"`‘’“”()<>[]"
T = TypeVar("T")


def plain_id(student: object) -> str:
    """'' for anything that is no id. A number will do, since people leave out the quotes."""
    if isinstance(student, bool) or not isinstance(student, str | int):
        return ""
    letters = unicodedata.normalize("NFKC", str(student)).casefold()
    return "".join(letter for letter in letters if letter.isprintable() and not letter.isspace()).strip(STRAY)


def number_for(student: object, purpose: str) -> int:
    """A large number that looks random. Each `purpose` has its own."""
    if not plain_id(student):
        raise LabError(NO_ID)
    return int.from_bytes(hashlib.sha256(f"{plain_id(student)}\n{purpose}".encode()).digest()[:8])


def draw(student: object, purpose: str, choices: Iterable[T], count: int = 1) -> list[T]:
    """`count` of the choices, none of them twice.

    >>> draw("Ada", "year", range(1900, 2000), 2) == draw(" ada", "year", range(1900, 2000), 2)
    True
    """
    places = sorted(enumerate(choices), key=lambda choice: number_for(student, f"{purpose} {choice[0]}"))
    return [choice for _, choice in places[:count]]
