"""Moodle. A download's folders, or files, begin `Name_number_assignsubmission_file`: a participant's, or a group's."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from biasgrade.folder.grades import Grade
from biasgrade.folder.record import Record
from biasgrade.receiving.names import number_in, same_name, words
from biasgrade.receiving.system import OTHER_NAME, Lms, Match, Person, as_csv, filled, name_for_file, named_parts
from biasgrade.receiving.uploads import File, Submission
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import heading

# The default group, of those who are in no other, has no number.
PART = re.compile(r"(?P<student>.*?(?:_(?P<id>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
PARTICIPANT = re.compile(r"[^\d,;\t|]+\d+")
IN_ENGLISH = {
    "identifier": ["Identifier"],
    "name": ["Full name"],
    "ids": ["ID number", "Email address", "Username"],
    "grade": ["Grade"],
    "date": ["Last modified (grade)"],
}


class Moodle(Lms):
    NAME = "Moodle"
    GET_IT = "the assignment's Download grading worksheet"
    UPLOAD = (
        "In Moodle, give the first to Upload grading worksheet, and only then the zip to Upload multiple feedback "
        "files in a zip. In the other order, Moodle skips the grades."
    )
    group_column: int | None = None  # in a group assignment's worksheet, once `matches` has seen the groups' names

    @staticmethod
    def owners(files: list[File]) -> dict[File, Submission]:
        owned = {}
        for file, match, inside in named_parts(files, PART):
            own = replace(file, path=PurePosixPath(match["file"] or "", *inside))
            owned[file] = Submission(match["student"], "moodle", match["id"] or "", files=[own])
        return owned

    def is_gradebook(self) -> bool:
        if self.find("Identifier"):
            return len(self.headings) > 1
        if len(self.headings) < 4 or self.find("Student", "OrgDefinedId", "End-of-Line Indicator", "Last Access"):
            return False
        # The headings are in the user's language, but every row begins like "Participant 12".
        first = next((row[0] for row in self.table.below if "".join(row).strip()), "")
        return bool(PARTICIPANT.fullmatch(first.strip())) and not PARTICIPANT.fullmatch(self.headings[0].strip())

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        """In any language the order is: identifier, name, the site's choice of ids, status, grade, maximum, dates."""
        if self.find("Identifier"):
            return {part: self.find(*headings) for part, headings in IN_ENGLISH.items()}
        cells = list(zip(*(row for row in self.rows if number_in(row[0])), strict=True))
        grades = [place for place in range(2, len(cells) - 1) if _are_grades(cells[place], cells[place + 1])]
        dates = [place for place in range(min(grades, default=2) + 1, len(cells)) if all(map(_is_date, cells[place]))]
        ids = list(range(2, max(grades, default=2)))
        return {"identifier": [0], "name": [1], "ids": ids, "grade": grades, "date": dates}

    def person(self, row: list[str]) -> Person | None:
        identifier = row[self._columns["identifier"][0]].strip()
        key, name = number_in(identifier), " ".join(filled(row, self._columns["name"]))
        return Person(key, name, [identifier, *filled(row, self._columns["ids"])], row) if key else None

    def columns(self) -> dict[int, str]:
        return dict.fromkeys(self._columns["grade"], "")

    def maximum(self, row: list[str], column: int) -> str:
        return [*row, ""][(self.find("Maximum grade") or [column + 1])[0]].strip() or "nothing"

    def matches(self, grades: list[Grade]) -> list[Match]:
        names = [grade.record.name for grade in grades]
        self.group_column = self._find_group_column(names)
        groups = defaultdict(list)
        for member in self.people.values() if self.group_column is not None else []:
            groups[_plain(self._group_of(member))].append(member)
        # A download's folders are all students', or all groups'.
        by_student = not {words(one.name) for one in self.people.values()}.isdisjoint(map(words, names))
        return [self._match(grade.record, groups[_plain(grade.record.name)], by_student) for grade in grades]

    def _match(self, record: Record, in_like_groups: list[Person], by_student: bool) -> Match:
        """A folder's number may be a group's, so it is trusted only beside a student's name."""
        if members := [one for one in in_like_groups if self._group_of(one) == record.name] or in_like_groups:
            return Match(members, is_group=len(set(map(self._group_of, members))) == 1)
        if not (one := self.people.get(record.lms_id)):
            return Match([])
        own_names = [one.name, one.ids[0].removesuffix(one.key)]  # the second stands for all in anonymous marking
        own_names += [self._group_of(one) + name for name in own_names]  # older Moodles give each member a copy
        if any(same_name(_plain(record.name), _plain(name)) for name in own_names):
            return Match([one])
        is_a_person = by_student or not words(one.name) or set(words(record.name)) & set(words(one.name))
        return Match([one], notice=OTHER_NAME) if is_a_person and self.group_column is None else Match([])

    def _group_of(self, person: Person) -> str:
        return "" if self.group_column is None else person.row[self.group_column].strip()

    def _find_group_column(self, names: list[str]) -> int | None:
        """In another language, it is known by the names that it holds."""
        if self.find("Group"):
            return self.find("Group")[0]
        about_one = self._columns["identifier"] + self._columns["name"] + self.find(*IN_ENGLISH["ids"])
        # A username may spell a student's name, and is no group.
        wanted = set(map(_plain, names)) - {"", *(_plain(one.name) for one in self.people.values())}
        for column in range(len(self.headings)):
            if column not in about_one and wanted & {_plain(row[column]) for row in self.rows}:
                return column
        return None

    def upload(self, column: int, rows: list[list[str]]) -> str:
        """Moodle needs the grade's date. It would take any feedback comment, even a blank one, over its own."""
        for row in rows:
            row[column] = row[column].replace(",", ".")  # it reads a point in any language, and a comma only in some
        needed = self._columns["identifier"] + self._columns["name"] + self._columns["date"]
        return as_csv(self.cut([*needed, column], rows))

    def feedback(self, record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
        """A Moodle that numbers a folder by its group reads the same number back, and gives the file to each member."""
        if record.lms != "moodle" and self._group_of(person):
            return {}  # the participant's number could be read as another group's
        number = record.lms_id if record.lms == "moodle" else person.key
        name = f"{name_for_file(record.student)}_{number}_assignsubmission_file_feedback.html"
        return {name: page} if number else {}


def _are_grades(cells: tuple[str, ...], maxima: tuple[str, ...]) -> bool:
    has_one_maximum = len(set(maxima)) == 1 and parse_number(maxima[0]) > 0
    return has_one_maximum and all(not cell.strip() or parse_number(cell) >= 0 for cell in cells)


def _is_date(cell: str) -> bool:
    """In any language it has a day, a year and a time. A dash stands for never."""
    return cell.strip() == "-" or len(re.findall(r"\d+", cell)) >= 3


def _plain(group: str) -> str:
    """In a file's name, Moodle drops some signs, and leaves `amp;` of an ampersand."""
    return heading(unicodedata.normalize("NFKC", group).replace("amp;", ""))
