"""A download and a gradebook, in the terms that all the LMSs share."""

import csv
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO

from biasgrade.folder.files import safe_id
from biasgrade.folder.record import Record
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import heading


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    modified: float
    open: Callable[[], IO[bytes]] | None  # None for an empty folder, a receipt, or a link out of the download
    attachment: int = 0  # the upload's number, where the LMS tells their order: a later one has a higher
    is_timed: bool = False  # `modified` is when it was uploaded, and not perhaps when it was downloaded
    stamp: int = 0  # changes whenever its bytes do

    def uploaded(self, time: datetime, by: str) -> "File":
        """With the time that the LMS wrote into its name."""
        # One number means one upload, so the last digits keep apart those who hand in at the same moment.
        number = int(f"{time:%Y%m%d%H%M%S}{zlib.crc32(by.encode(errors='replace')):010}")
        return replace(self, modified=time.timestamp(), attachment=number, is_timed=True)


@dataclass
class Submission:
    student: str
    lms: str = ""
    lms_id: str = ""
    late: bool = False
    files: list[File] = field(default_factory=list)
    upload: str = ""  # the name under which the LMS takes feedback back
    notes: list[str] = field(default_factory=list)  # what was guessed, for the instructor to check


@dataclass
class Table:
    headings: list[str]
    rows: list[list[str]]
    delimiter: str

    def find(self, *names: str) -> list[int]:
        return [i for name in names for i in self._places.get(heading(name), [])]

    def cells(self, row: list[str], *names: str) -> list[str]:
        return filled(row, self.find(*names))

    def only(self, columns: Iterable[int], rows: list[list[str]]) -> "Table":
        """These rows, with these columns in the order that they had."""
        kept = sorted(set(columns))
        headings, *cut = ([row[i] for i in kept] for row in [self.headings, *rows])
        return Table(headings, cut, self.delimiter)

    def text(self, delimiter: str = ",", quote_all: bool = False) -> str:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
        writer.writerows([self.headings, *self.rows])
        return text.getvalue()

    def row_with(self, cell: str) -> list[str] | None:
        return self._rows_by_cell.get(heading(cell))

    @cached_property
    def _rows_by_cell(self) -> dict[str, list[str]]:
        return {heading(cell): row for row in reversed(self.rows) for cell in set(row)}

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for i, cell in enumerate(self.headings):
            places.setdefault(heading(cell), []).append(i)
        return places


@dataclass
class Person:
    """A student's row in a gradebook."""

    key: str  # the id by which the LMS reads the row
    name: str
    ids: list[str]  # all by which a file's name, or STUDENT, may name them
    row: list[str]
    group: str = ""  # in the worksheet of a group assignment


@dataclass
class Match:
    people: list[Person]
    is_group: bool = False  # the mark is for all of them. Otherwise, more than one is a doubt
    other_name: bool = False  # the id is theirs, but the name in the download is not


def filled(row: list[str], columns: Iterable[int]) -> list[str]:
    return [row[i].strip() for i in columns if row[i].strip()]


def name_in(record: Record) -> str:
    """The name as the download had it, without the id."""
    return record.student.removesuffix(f"_{record.lms_id}")


def words(name: str) -> tuple[str, ...]:
    """What stays of a name in any order and letter case, and in a file's name."""
    letters = re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold())
    return tuple(sorted(re.findall(r"[^\W_]+", letters)))


def same_name(one: str, other: str) -> bool:
    """Canvas runs a name's words together."""
    return sorted("".join(words(one))) == sorted("".join(words(other)))


def name_for_file(name: str) -> str:
    """Canvas and Moodle read ids from between a file name's underscores, so the name before them must have none."""
    return safe_id(re.sub(r"[\d_]+", " ", name).strip() or "student", set()).replace("_", " ").strip()


def number_in(cell: str) -> str:
    """The id in `Participant 12`, or in a 12 that a spreadsheet has made 12.0. '' if there is none."""
    match = re.fullmatch(r"\D*0*(\d+)(?:[.,]0+)?", cell.strip())
    return match[1] if match else ""


def points_in(text: str) -> float | None:
    """A number as any country spells it. None for anything else, and for 1,000, which could be one or a thousand."""
    points = parse_number(text)
    return points if points >= 0 else None
