"""A sheet's row has an id, which says whose it is, of which version of their answer, and what the sheet knew."""

import re
from typing import NamedTuple

from biasgrade.folder.files import digest
from biasgrade.folder.flags import number
from biasgrade.folder.marks import WHOLE_LAB
from biasgrade.folder.record import Record, fingerprint

ROW_ID = re.compile(r"t([0-9a-f]{8})([0-9a-f]*)-([0-9a-f]+)-(.*)/(.*)")  # the letter keeps it from being a number


class RowId(NamedTuple):
    student: str
    answer: str
    made: int  # when the sheet was, in milliseconds
    seen: str  # the mark that a marker had given by then
    worth: str  # the part's points then, if the sheet says


def row_id(record: Record, question: str, made: int, seen: float | None, worth: float) -> str:
    return f"t{student_key(record)}{answer_key(record, question)}-{made:x}-{number(seen)}/{number(worth)}"


def read_row_id(text: str) -> RowId | None:
    found = ROW_ID.fullmatch(text.lower())
    return RowId(found[1], found[2], int(found[3], 16), found[4], found[5]) if found else None


def student_key(record: Record) -> str:
    return digest(record.id)[:8]


def answer_key(record: Record, question: str) -> str:
    return fingerprint(question, record.content) if question == WHOLE_LAB else record.fingerprints.get(question, "")


def alias(record: Record, question: str) -> str:
    """What stands for the student's name. Each question has another, so that one answer does not colour the next."""
    return f"anon-{digest(f'{question} {record.id}')[:6]}"
