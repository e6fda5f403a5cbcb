"""Moodle. A download's folders, or files, begin `Name_number_assignsubmission_file`: a participant's, or a group's."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from biasgrade.folder.record import Record
from biasgrade.receiving.lms import shapes
from biasgrade.receiving.lms.shapes import File, Match, Person, Submission, Table
from biaslab.files.spreadsheet import heading

NAME = "Moodle"
GET_IT = "the assignment's Download grading worksheet"
UPLOAD = (
    "In Moodle, give the first to Upload grading worksheet, and only then the zip to Upload multiple feedback files "
    "in a zip. In the other order, Moodle skips the grades."
)
NOT_FOUND = ""

# The default group, of those who are in no other, has no number.
PART = re.compile(r"(?P<student>.*?(?:_(?P<id>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
IDS = ("ID number", "Email address", "Username")


def owners(files: list[File]) -> dict[File, Submission]:
    owned = {}
    for file in files:
        for depth, part in enumerate(file.path.parts):
            if match := PART.fullmatch(part):
                own = replace(file, path=PurePosixPath(match["file"] or "", *file.path.parts[depth + 1 :]))
                owned[file] = Submission(match["student"], "moodle", match["id"] or "", files=[own])
                break
    return owned


def is_gradebook(table: Table) -> bool:
    if table.find("Identifier"):
        return len(table.headings) > 1
    if len(table.headings) < 4 or table.find("Student", "OrgDefinedId", "End-of-Line Indicator", "Last Access"):
        return False
    # The headings are in the user's language, but every row begins like "Participant 12".
    first_cells = [row[0].strip() for row in [table.headings, *table.rows[:1]]]
    return [bool(re.fullmatch(r"[^\d,;\t|]+\d+", cell)) for cell in first_cells] == [False, True]


def person(table: Table, row: list[str]) -> Person | None:
    identifier = row[(table.find("Identifier") or [0])[0]].strip()
    key = shapes.number_in(identifier)
    if not key:
        return None
    if table.find("Identifier"):
        return Person(key, " ".join(table.cells(row, "Full name")), [identifier, *table.cells(row, *IDS)], row)
    # In any language: the identifier, the name, the site's choice of ids, the status, the grade and its maximum.
    maxima = [i for i in range(3, len(row)) if _is_maximum(row, i)]
    return Person(key, row[1].strip(), [identifier, *shapes.filled(row, range(2, max(maxima, default=3) - 1))], row)


def columns(table: Table) -> dict[int, str]:
    if table.find("Identifier"):
        return dict.fromkeys(table.find("Grade"), "")
    rows = [row for row in table.rows if shapes.number_in(row[0])]
    found = [i for i in range(3, len(table.headings)) if all(_is_maximum(row, i) for row in rows)]
    return {i - 1: "" for i in found if len({row[i] for row in rows}) == 1}


def _is_maximum(row: list[str], column: int) -> bool:
    """It is a number, and the cell before it could be a grade."""
    grade = row[column - 1].strip()
    return bool(shapes.points_in(row[column])) and (not grade or shapes.points_in(grade) is not None)


def maximum(table: Table, row: list[str], column: int) -> str:
    return [*row, ""][(table.find("Maximum grade") or [column + 1])[0]].strip() or "nothing"


def matches(table: Table, people: dict[str, Person], records: list[Record]) -> list[Match]:
    names = [shapes.name_in(record) for record in records]
    column = _group_column(table, names, people)
    groups: dict[str, dict[str, list[Person]]] = defaultdict(lambda: defaultdict(list))
    if column is not None:
        for member in people.values():
            member.group = member.row[column].strip()
            groups[_plain(member.group)][member.group].append(member)

    # A download's folders are all students', or all groups'.
    by_student = not {shapes.words(one.name) for one in people.values()}.isdisjoint(map(shapes.words, names))
    found = []
    for record, name in zip(records, names, strict=True):
        one, alike = people.get(record.lms_id), groups.get(_plain(name), {})
        if name in alike:
            found.append(Match(alike[name], is_group=True))
        elif alike:
            found.append(Match([member for group in alike.values() for member in group], is_group=len(alike) == 1))
        elif not one:
            found.append(Match([]))
        elif column is None and _is_own_name(name, one):
            found.append(Match([one]))
        elif column is None:
            theirs, own = shapes.words(one.name), shapes.words(name)
            is_a_person = by_student or not theirs or set(own) & set(theirs)
            found.append(Match([one], other_name=True) if is_a_person else Match([]))
        else:
            # Older Moodles give each member a copy, as `Group-Name_participant`.
            is_own = _is_own_name(name, one) or _is_own_name(name, one, one.group)
            found.append(Match([one] if is_own else []))
    return found


def _is_own_name(name: str, one: Person, group: str = "") -> bool:
    """Or it is the word that stands for every name in anonymous marking."""
    hidden = one.ids[0].removesuffix(one.key)
    return any(shapes.same_name(_plain(name), _plain(group + own)) for own in (one.name, hidden))


def _group_column(table: Table, names: list[str], people: dict[str, Person]) -> int | None:
    """Only a group assignment's worksheet has one. In another language, it is known by the names that it holds."""
    if table.find("Group"):
        return table.find("Group")[0]
    about_one = table.find("Identifier", "Full name", *IDS) if table.find("Identifier") else [0, 1]
    # A username may spell a student's name, and is no group.
    wanted = set(map(_plain, names)) - {"", *(_plain(one.name) for one in people.values())}
    for column in range(len(table.headings)):
        if column not in about_one and wanted & {_plain(row[column]) for row in table.rows}:
            return column
    return None


def _plain(group: str) -> str:
    """In a file's name, Moodle drops some signs, and leaves `amp;` of an ampersand."""
    return heading(unicodedata.normalize("NFKC", group).replace("amp;", ""))


def upload(table: Table, column: int, rows: list[list[str]]) -> str:
    """Moodle needs the grade's date. It would take any feedback comment, even a blank one, over the one that it has."""
    if table.find("Identifier"):
        needed = table.find("Identifier", "Full name", "Last modified (grade)")
    else:
        later = range(column + 1, len(table.headings))
        needed = [0, 1, *(i for i in later if all(_is_date(row[i]) for row in table.rows))]
    for row in rows:
        row[column] = row[column].replace(",", ".")  # it reads a point in any language, and a comma only in some
    return table.only([*needed, column], rows).text()


def _is_date(cell: str) -> bool:
    """In any language it has a day, a year and a time. A dash stands for never."""
    return cell.strip() == "-" or len(re.findall(r"\d+", cell)) >= 3


def feedback(record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
    """A Moodle that numbers a folder by its group reads the same number back, and gives the file to every member."""
    if record.lms != "moodle" and person.group:
        return {}  # the participant's number could be read as another group's
    number = record.lms_id if record.lms == "moodle" else person.key
    name = f"{shapes.name_for_file(record.student)}_{number}_assignsubmission_file_feedback.html"
    return {name: page} if number else {}
