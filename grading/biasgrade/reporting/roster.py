"""The instructor's own gradebook file: who is in it, and which column takes the grades."""

import re
from collections import defaultdict
from pathlib import Path

from biasgrade.folder.grades import Grade
from biasgrade.receiving.names import without_lab
from biasgrade.receiving.system import Lms, Match, points_in, system_named
from biaslab.errors import LabError
from biaslab.files.spreadsheet import find_tables, heading, read_bytes, read_sheets
from biaslab.notebook.own import plain_id

ABOUT_STUDENTS = ("First Name", "Last Name", "Section", "Group", "End-of-Line Indicator")
# "Lab 1", "Labs 1 and 2" or "Lab 1 + Lab 2", and perhaps a subtitle.
LAB_TITLE = re.compile(
    r"(?i)(?:bias\W*)?labs?[\W_]*(?P<labs>\d+(?:(?:\s*(?:, |&|\+|and)\s*)+(?:lab\W*)?\d+)*)"
    r"\s*(?:(?:[:(–—]|- )(?P<subtitle>.*))?"
)
OTHER_WORK = re.compile(
    r"(?i)\d|\b(?:quiz|pre|prep|prelab|preparation|post|test|exam|survey|peer|review|reflection|attendance|bonus|extra"
    r"|participation|discussion|draft|resubmission|redo|late|check|checkpoint|part|reading|practice|oral|total)"
    r"(?:s|zes)?\b"
)


def read_roster(file: Path, lms: str) -> Lms:
    """Empty rows, any above the headings, and the headings again are left out: no LMS would take them back."""
    system, raw = system_named(lms), read_bytes(file)
    sheets = [] if raw.startswith(b"PK") else read_sheets(file, raw, exact=True)
    for table in find_tables(sheets, lambda table: system(table).is_gradebook()):
        return system(table)
    raise LabError(f"{file.name} is not a CSV file as {system.NAME} exports it. Get one from {system.GET_IT}.")


def match_students(roster: Lms, grades: list[Grade]) -> dict[str, Match]:
    """By a record's id, whose rows it stands for. One that no LMS named may go by any id that the roster has."""
    by_id = defaultdict(list)
    for person in roster.people.values():
        for own in set(map(plain_id, person.ids)):
            by_id[own].append(person)
    found = {}
    for record in (grade.record for grade in grades):
        people = [] if record.lms else by_id[plain_id(record.student)] or by_id[plain_id(without_lab(record.student))]
        found[record.id] = Match(people)
    from_lms = [grade for grade in grades if system_named(grade.record.lms) is type(roster)]
    return found | {grade.record.id: match for grade, match in zip(from_lms, roster.matches(from_lms), strict=True)}


def grade_column(roster: Lms, wanted: str | None, labs: list[str], title: str | None = None) -> int:
    """The one that is `wanted`, or else has the assignment's title, or else names its labs."""
    titles = roster.columns()
    if wanted:
        found = _named(roster, wanted, titles)
    else:
        found = [place for place, own in titles.items() if title and own == title.strip()]
        found = found or [place for place, own in titles.items() if not own or _is_title_of(own, labs)]
    if len(found) != 1:
        choices = "; ".join(roster.headings[place].strip() for place in titles or range(len(roster.headings)))
        raise LabError(f"Which column takes the grades? Name it with --column. The file has: {choices}.")
    return found[0]


def maximum_of(roster: Lms, column: int) -> str:
    """The points that the column is out of, as the file spells them, or '' if it does not say."""
    stated = sorted({roster.maximum(person.row, column) for person in roster.people.values()} - {""})
    values = set(map(points_in, stated))
    if len(values) > 1 or not all(values):
        raise LabError(
            f"{roster.file.name} gives {' and '.join(map(repr, stated))} as the most that "
            f"{roster.headings[column].strip()!r} can be. That must be one number, such as 100.00: set the "
            "assignment to be graded in points, and export it again."
        )
    return stated[0] if stated else ""


def _named(roster: Lms, wanted: str, titles: dict[int, str]) -> list[int]:
    """The closest spelling wins, since Lab 1.1 is not Lab 11."""
    about_students = {text for one in roster.people.values() for text in (one.name, *one.ids) if text}
    whole = {}
    for place, cell in enumerate(roster.headings):
        names_them = any(row[place].strip().removeprefix("#") in about_students for row in roster.rows)
        if place in titles or not (names_them or place in roster.find(*ABOUT_STUDENTS)):
            whole[place] = cell.strip()
    for plain in (str.strip, _loosely):
        for names in (whole, titles):
            if found := [place for place, name in names.items() if plain(name) == plain(wanted)]:
                return found
    return []


def _is_title_of(title: str, labs: list[str]) -> bool:
    """A wrong guess would overwrite another assignment, so the title has to name these labs and nothing else."""
    if heading(title) in (heading("".join(labs)), heading("and".join(labs))):
        return True
    match = LAB_TITLE.fullmatch(title)
    if not match or OTHER_WORK.search(match["subtitle"] or ""):
        return False
    return set(map(int, re.findall(r"\d+", match["labs"]))) == {int(lab[:2]) for lab in labs}


def _loosely(title: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]", title.casefold())
