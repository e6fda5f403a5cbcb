"""What the grader asks of an LMS, and the answers that most of them share."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path

from biasgrade.folder.files import safe_id
from biasgrade.folder.grades import Grade
from biasgrade.folder.record import Record
from biasgrade.receiving.uploads import File, Submission
from biaslab.errors import LabError
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import Table, heading

OTHER_NAME = "Matched by id, under another name (if it is a group's, list its members in groups.csv)"


@dataclass
class Person:
    """A student's row in a gradebook."""

    key: str  # the id by which the LMS reads the row
    name: str
    ids: list[str]  # all by which a file's name, or STUDENT, may name them
    row: list[str]

    def __str__(self) -> str:
        return f"{self.name} ({self.key})".strip()


@dataclass
class Match:
    people: list[Person]
    is_group: bool = False  # the mark is for all of them. Otherwise, more than one is a doubt
    notice: str = ""  # why the instructor should check it


class Lms:
    """The class reads an LMS's download. An instance is the gradebook file that the LMS exported."""

    NAME = "a plain folder"
    GET_IT: str  # where its gradebook file comes from
    UPLOAD: str  # what to do with the two files that `export` writes
    COLUMN: re.Pattern[str]  # the heading of a column that can take grades, with the group `title`
    NOT_FOUND = ""  # what to try, for a hand-in that has no row
    INDEX = ""  # a file of the download that is no student's
    GROUPS_SHARE_AN_UPLOAD = False  # partners' files have the same `attachment`

    @staticmethod
    def owners(files: list[File]) -> dict[File, Submission]:
        """Whose each file is. Files that this LMS did not name are left out."""
        return {}

    @staticmethod
    def evidence(owned: dict[File, Submission], files: list[File]) -> float:
        """Without --from, the download is taken for that of the LMS with the most."""
        return len(owned)

    @staticmethod
    def is_anonymous(record: Record) -> bool:
        """Such a student comes back under another id, with the same upload, once the names are shown."""
        return False

    def __init__(self, table: Table) -> None:
        self.table, self.file = table, table.sheet.file
        self.headings = table.sheet.rows[table.header - 1]
        self._places = defaultdict(list)
        for place, cell in enumerate(self.headings):
            self._places[heading(cell)].append(place)

    def is_gradebook(self) -> bool:
        """Any row of the file may be offered as the headings."""
        raise NotImplementedError

    def person(self, row: list[str]) -> Person | None:
        """None for a row that is no student's."""
        raise NotImplementedError

    def maximum(self, row: list[str], column: int) -> str:
        """The points that the column is out of, as the file spells them, or '' if it does not say."""
        raise NotImplementedError

    def upload(self, column: int, rows: list[list[str]]) -> str:
        """The CSV file that sets this column of these rows. Any other cell could undo a newer change."""
        raise NotImplementedError

    def columns(self) -> dict[int, str]:
        """The title of each column that can take grades. With an empty one, it is this assignment's."""
        found = [self.COLUMN.fullmatch(cell.strip()) for cell in self.headings]
        return {place: match["title"].strip() or match[0] for place, match in enumerate(found) if match}

    def matches(self, grades: list[Grade]) -> list[Match]:
        """The rows of each student who came from this LMS's download."""
        found = [self.people.get(grade.record.lms_id) for grade in grades]
        return [Match([person] if person else []) for person in found]

    def why_not_found(self, record: Record) -> str:
        return self.NOT_FOUND

    def feedback(self, record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
        """What goes into the zip. Nothing, where the LMS could not bring it to this student."""
        return {f"{safe_id(person.key, set())}.html": page}

    @cached_property
    def rows(self) -> list[list[str]]:
        return list(self.table.rows().values())

    @cached_property
    def people(self) -> dict[str, Person]:
        found: dict[str, Person] = {}
        for person in filter(None, map(self.person, self.rows)):
            if person.key in found:
                raise LabError(f"{self.file.name} has two rows with the id {person.key}. Export it again.")
            found[person.key] = person
        return found

    def find(self, *names: str) -> list[int]:
        return [place for name in names for place in self._places[heading(name)]]

    def cut(self, columns: Iterable[int], rows: list[list[str]]) -> list[list[str]]:
        """The headings and these rows, with these columns in the order that they had."""
        kept = sorted(set(columns))
        return [[row[place] for place in kept] for row in [self.headings, *rows]]


@cache
def system_named(name: str) -> type[Lms]:
    """One of `lms.NAMES`, or '' for a plain folder."""
    return getattr(import_module(f"biasgrade.receiving.lms.{name}"), name.title()) if name else Lms


def named_parts(files: list[File], pattern: re.Pattern[str]) -> Iterator[tuple[File, re.Match[str], tuple[str, ...]]]:
    """Each file with a folder, or a name, that fits; how it fits; and the rest of its path."""
    for file in files:
        for depth, part in enumerate(file.path.parts):
            if match := pattern.fullmatch(part):
                yield file, match, file.path.parts[depth + 1 :]
                break


def filled(row: list[str], columns: Iterable[int]) -> list[str]:
    return [row[place].strip() for place in columns if row[place].strip()]


def as_csv(rows: Iterable[list[str]], delimiter: str = ",", quote_all: bool = False) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    return text.getvalue()


def name_for_file(name: str) -> str:
    """Where an LMS reads ids from between a file name's underscores, the name before them must have none."""
    return safe_id(re.sub(r"[\d_]+", " ", name).strip() or "student", set()).replace("_", " ").strip()


def points_in(text: str) -> float | None:
    """A number as any country spells it. None for anything else, and for 1,000, which could be one or a thousand."""
    points = parse_number(text)
    return points if points >= 0 else None
