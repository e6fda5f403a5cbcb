"""What the tables that an instructor types have in common: how they are found, and how they name a student."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from biasgrade.folder.record import Record
from biasgrade.receiving.names import words
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.notebook.own import plain_id

STUDENT_HEADINGS = ["name", "student id", "id"]


def rows_of(
    folder: Path, stem: str, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row of `stem`.csv, after the words for its place. It may have been saved as Groups.xlsx, or .csv.txt."""
    named = [file for file in sorted(folder.iterdir()) if re.fullmatch(rf"(?i){stem}(\.\w+)*", file.name)]
    files = [file for file in named if file.is_file() and file.suffix.lower() not in (".bak", ".old", ".orig")]
    if len(files) > 1:
        raise LabError(f"{folder} holds both {files[0].name} and {files[1].name}. Move one away.")
    for file in files:
        if file.stat().st_size:
            table = spreadsheet.read_table(file, columns, optional, no_others=bool(optional))
            for line, row in zip(table.index, table.to_dict("records"), strict=True):
                yield f"Row {line} of {file.name}", {str(column): cell for column, cell in row.items()}


class Directory:
    """A student may be named as in grades.csv, or by their name or id in the LMS alone."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records: dict[object, list[Record]] = defaultdict(list)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        names = {record.student, record.id, record.lms_id, record.name} - {""}
        keys = {("as written", record.student), *(key for name in names for key in _keys(name))}
        for key in keys:
            self._records[key].append(record)

    def find(self, name: str, where: str) -> Record | None:
        for key in [("as written", name), *_keys(name)]:
            found = self._records.get(key, [])
            if len(found) > 1:
                raise LabError(
                    f"{where} names {name}, who could be {found[0].student} or {found[1].student}. Write the name as "
                    "grades.csv has it."
                )
            if found:
                return found[0]
        return None


def _keys(name: str) -> list[object]:
    """The closest first. A spreadsheet drops an id's leading zeros, and may add .0 to it."""
    plain = plain_id(name).removeprefix("'")
    if digits := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", plain):
        return [plain, ("number", digits[1])]
    return [plain, ("in any order", words(name) or plain)]
