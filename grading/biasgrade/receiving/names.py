"""Compare people's names and ids, as file names, gradebooks and students spell them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from biasgrade.lab.master import all_labs
from biaslab.notebook.own import plain_id


def words(name: str) -> tuple[str, ...]:
    """What stays of a name in any order and letter case, and in a file's name."""
    letters = re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold())
    return tuple(sorted(re.findall(r"[^\W_]+", letters)))


def same_name(one: str, other: str) -> bool:
    """A name's words may be run together, in any order. An id's digits may not change places."""
    one, other = "".join(words(one)), "".join(words(other))
    return sorted(one) == sorted(other) and re.findall(r"\d+", one) == re.findall(r"\d+", other)


def goes_by(student: str, name: str, ids: Iterable[str]) -> bool:
    """Whether a notebook's STUDENT is this person's name, one of their ids, or the login in their address."""
    own = {plain_id(form) for one in ids for form in (one, one.partition("@")[0])}
    return plain_id(student) in own or (bool(words(name)) and same_name(name, student))


def number_in(cell: str) -> str:
    """The id in `Participant 12`, or in a 12 that a spreadsheet has made 12.0. '' if there is none."""
    match = re.fullmatch(r"\D*0*(\d+)(?:[.,]0+)?", cell.strip())
    return match[1] if match else ""


def without_lab(name: str) -> str:
    """`ada`, for ada_lab1, Lab 2 - ada and ada_01_ner_gender_bias."""
    return _lab_pattern().sub("_", name).strip("_-. ") if _lab_pattern().search(name) else name


@cache
def _lab_pattern() -> re.Pattern[str]:
    names = "|".join(re.escape(lab.name) for lab in all_labs())
    numbered = r"(?:(?<![^\W\d_])(?:lab|part)|(?-i:Lab|Part))[\W_]*\d\d?(?!\d)"
    return re.compile(rf"(?i)[\W_]*(?:{numbered}|{names})(?:(?!\()[\W_])*")
