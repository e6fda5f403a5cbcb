"""The instructor's own gradebook file: who is in it, and which column takes the grades."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from biasgrade.folder.flags import number
from biasgrade.folder.record import Record
from biasgrade.receiving.lms import System, system_named
from biasgrade.receiving.lms.folder import without_lab
from biasgrade.receiving.lms.shapes import Match, Person, Table, points_in
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.files.spreadsheet import heading
from biaslab.files.whole import write_whole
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


@dataclass
class Roster(Table):
    file: Path
    lms: str

    @property
    def system(self) -> System:
        return system_named(self.lms)

    @cached_property
    def people(self) -> dict[str, Person]:
        found: dict[str, Person] = {}
        for row in self.rows:
            if person := self.system.person(self, row):
                if person.key in found:
                    raise LabError(f"{self.file.name} has two rows with the id {person.key}. Export it again.")
                found[person.key] = person
        return found

    def matches(self, records: list[Record]) -> list[Match]:
        """Whose rows each record stands for. One that no LMS named may go by any id that the roster has."""
        by_id = defaultdict(list)
        for person in self.people.values():
            for own in set(map(plain_id, person.ids)):
                by_id[own].append(person)
        from_lms = iter(self.system.matches(self, self.people, [one for one in records if one.lms == self.lms]))
        found = []
        for record in records:
            if record.lms == self.lms:
                found.append(next(from_lms))
            elif record.lms:
                found.append(Match([]))
            else:
                found.append(Match(by_id[plain_id(record.student)] or by_id[plain_id(without_lab(record.student))]))
        return found

    def grade_column(self, wanted: str | None, labs: list[str], title: str | None = None) -> int:
        """The one that is `wanted`, or else has the assignment's title, or else names its labs."""
        titles = self.system.columns(self)
        if wanted:
            found = self._named(wanted, titles)
        else:
            found = [i for i, own in titles.items() if title and own == title.strip()]
            found = found or [i for i, own in titles.items() if not own or _is_title_of(own, labs)]
        if len(found) != 1:
            choices = "; ".join(self.headings[i].strip() for i in titles or range(len(self.headings)))
            raise LabError(f"Which column takes the grades? Name it with --column. The file has: {choices}.")
        return found[0]

    def _named(self, wanted: str, titles: dict[int, str]) -> list[int]:
        """The closest spelling wins, since Lab 1.1 is not Lab 11."""
        about_students = {text for one in self.people.values() for text in (one.name, *one.ids) if text}
        whole = {}
        for i, cell in enumerate(self.headings):
            names_them = any(row[i].strip().removeprefix("#") in about_students for row in self.rows)
            if i in titles or not (names_them or i in self.find(*ABOUT_STUDENTS)):
                whole[i] = cell.strip()
        for plain in (str.strip, _loosely):
            for names in (whole, titles):
                if found := [i for i, name in names.items() if plain(name) == plain(wanted)]:
                    return found
        return []

    def maximum(self, column: int) -> str:
        """The points that the column is out of, as the file spells them, or '' if it does not say."""
        stated = sorted({self.system.maximum(self, person.row, column) for person in self.people.values()} - {""})
        values = set(map(points_in, stated))
        if len(values) > 1 or not all(values):
            raise LabError(
                f"{self.file.name} gives {' and '.join(map(repr, stated))} as the most that "
                f"{self.headings[column].strip()!r} can be. That must be one number, such as 100.00: set the "
                "assignment to be graded in points, and export it again."
            )
        return stated[0] if stated else ""

    def write(self, out: Path, column: int, rows: list[list[str]]) -> None:
        # Excel needs the byte-order mark to read UTF-8, and plain readers trip over it, so plain ASCII goes without.
        text = self.system.upload(self, column, rows)
        write_whole(out, text if text.isascii() else f"\ufeff{text}")


def read_roster(file: Path, lms: str) -> Roster:
    """Empty rows, any above the headings, and the headings again are left out: no LMS would take them back."""
    system, raw = system_named(lms), spreadsheet.read_bytes(file)

    def roster_of(table: spreadsheet.Table, rows: Iterable[list[str]]) -> Roster:
        return Roster(table.sheet.rows[table.header - 1], list(rows), table.sheet.delimiter, file, lms)

    def fits(table: spreadsheet.Table) -> bool:
        return system.is_gradebook(roster_of(table, (row for row in table.below if any(map(str.strip, row)))))

    sheets = [] if raw.startswith(b"PK") else spreadsheet.read_sheets(file, raw, exact=True)
    for table in spreadsheet.find_tables(sheets, fits):
        return roster_of(table, table.rows().values())
    raise LabError(f"{file.name} is not a CSV file as {system.NAME} exports it. Get one from {system.GET_IT}.")


def spelled_like(value: float, model: str) -> str:
    """With a decimal comma, if `model` has one."""
    return number(value).replace(".", "," if re.search(r",\d+$", model) else ".")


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
