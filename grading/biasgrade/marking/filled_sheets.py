"""Read the sheets that come back from the markers. A row at fault is named, and then none is taken."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from biasgrade.folder import migrations
from biasgrade.folder.flags import number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ, QUIZ_MARKS, WHOLE_LAB, Gives, Row
from biasgrade.folder.record import Record
from biasgrade.lab.scheme import Scheme
from biasgrade.marking.blank_sheets import answer_shown, line_column
from biasgrade.marking.row_ids import RowId, alias, answer_key, read_row_id, student_key
from biaslab.errors import LabError, typed
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import heading, read_table

COLUMNS = {"student": [], "mark": ["score", "points"], "comment": ["comments"], "question": []}
COLUMNS["row id"] = migrations.ROW_ID_HEADINGS
SUFFIXES = (".xlsx", ".csv", ".tsv")
Cells = dict[str, str]


class RowError(Exception):
    """The rest of a sentence that begins with the row's place."""


@dataclass
class Entry:
    """What all the sheets say of one answer."""

    label: str  # the student and the question, for the user
    row: Row  # whose it is, and the last sheet that spoke of it
    mark: Row | None = None
    seen: str = ""  # the mark that stood when that sheet was made
    where: str = ""  # the row that gave the mark
    comments: list[str] = field(default_factory=list)


@dataclass
class Question:
    """One question's answers, which a sheet's rows must be of."""

    name: str
    scheme: Scheme | None  # the quiz is of no lab
    records: dict[str, Record]  # by the key in a row id

    @cached_property
    def writers(self) -> dict[str, set[str]]:
        """Who wrote each text that a sheet may show."""
        found = defaultdict(set)
        for record in self.records.values():
            if self.name in record.answers:
                found[heading(answer_shown(record, self.name, [record]))].add(record.id)
                found[heading(record.answers[self.name])].add(record.id)
        return found

    def blank_mark(self, record: Record) -> Row:
        if not self.scheme:
            return Row(Gives.MARK, record.id, part=QUIZ, version=QUIZ, worth=QUIZ_MARKS)
        version = record.versions(self.scheme).get(self.name, "")
        out_of, worth = self.scheme.line_points(self.name), self.scheme.worth(self.name)
        return Row(Gives.MARK, record.id, self.scheme.name, self.name, version=version, out_of=out_of, worth=worth)


def read_entries(folder: Folder, paths: list[Path], grades: list[Grade]) -> list[Entry]:
    counted = {(grade.record.id, lab.scheme.name): lab.record for grade in grades for lab in grade.labs}
    questions = {QUIZ: Question(QUIZ, None, {student_key(grade.record): grade.record for grade in grades})}
    for scheme in folder.schemes:
        records = {student_key(record): record for record in folder.records(scheme)}
        for name in [*scheme.questions, *scheme.findings, WHOLE_LAB]:
            questions[(folder.prefix(scheme) + name).lower()] = Question(name, scheme, records)
    most_lines = max([len(one.lines) for scheme in folder.schemes for one in scheme.questions.values()], default=0)

    entries: dict[tuple[str, str], Entry] = {}
    faults = []
    for where, cells in _filled_rows(paths, most_lines):
        row_id, question = read_row_id(migrations.row_id_in(cells)), questions.get(cells["question"].lower())
        try:
            if row_id is None or question is None or row_id.student not in question.records:
                raise RowError(
                    "is of no student or question in this class. Restore its `question` and `row id`, or delete it."
                )
            record = question.records[row_id.student]
            row = question.blank_mark(record)._replace(sheet=cells["file"], made=row_id.made, marker=cells["marker"])
            _require_current(record, row, row_id)
            _require_one_students(record, question, cells)
            # A partner's hand-in may have come to count since. The same answer's mark is then weighed against theirs.
            partner = counted.get((record.id, row.lab), record)
            theirs, ours = (folder.marks.part(one.id, row.lab, row.part) for one in (partner, record))
            if theirs.answer == ours.answer and not partner.status.pending:
                record, row = partner, row._replace(student=partner.id)
            label = f"{record.student}, {cells['question']}"
            entry = entries.setdefault((record.id, cells["question"].lower()), Entry(label, row))
            entry.row = row
            _add(entry, cells, row_id.seen, where)
        except RowError as fault:
            faults.append(f"{where} {fault}")
    if faults:
        raise LabError("\n".join(["No mark was merged.", *faults]))
    return list(entries.values())


def _filled_rows(paths: list[Path], most_lines: int) -> Iterator[tuple[str, Cells]]:
    """The words for each one's place, and its cells, with the name of its `file`."""
    files = []
    for path in paths:
        inside = [file for file in sorted(path.rglob("[!.~]*")) if file.suffix.lower() in SUFFIXES]
        files += inside if path.is_dir() else [path]
    if not files:
        raise LabError(f"There is no .xlsx or .csv sheet in {paths[0]}. Give the filled-in sheets, or their folder.")
    lines = [line_column(place) for place in range(most_lines)]
    optional = ["marker", "notes", "answer", *lines]
    for file in files:
        table = read_table(file, COLUMNS | {column: [] for column in optional}, optional)
        if not any(table["answer"]):
            del table["answer"]
        rows: dict[Any, Any] = table.to_dict("index")
        for line, cells in rows.items():
            if any(cells[column] for column in ("mark", "comment", *lines)):
                sheet = f"{file.parent.name}/{file.name}" if cells["marker"] == file.parent.name else file.name
                yield f"Row {line} of {sheet}", cells | {"file": file.name}


def _require_current(record: Record, row: Row, row_id: RowId) -> None:
    if record.status.pending:
        raise RowError(f"is of {record.student}, whose hand-in waits to be graded. Run {typed('grade')} again first.")
    if row_id.answer != answer_key(record, row.part) or not row.version:
        raise RowError(f"is out of date: {record.student}'s hand-in has changed since. Clear it, and mark a new sheet.")
    if row_id.worth not in ("", number(row.worth)):
        raise RowError(
            f"is out of {row_id.worth} points, and the part now has {number(row.worth)}. Move the sheet away: marks "
            "that were merged already are scaled. Give any others in a new sheet."
        )


def _require_one_students(record: Record, question: Question, cells: Cells) -> None:
    if cells["student"].lower() != alias(record, question.name) and _is_someone_else(cells["student"], record):
        raise RowError(f"names {cells['student']}, but has another student's row id. Was one column sorted alone?")
    # A text that is nobody's has only been written in, or spoilt by a spreadsheet.
    if "answer" in cells and record.id not in question.writers.get(heading(cells["answer"]), {record.id}):
        raise RowError("shows another row's answer. Was one column sorted alone? Mark a new sheet.")


def _is_someone_else(written: str, record: Record) -> bool:
    """The quiz's sheet has names. A spreadsheet may drop their leading zeros, or spoil their accents."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9]", "", name.lower()).lstrip("0")

    if plain(written) in (plain(record.student), plain(record.id)):
        return False
    # Saved in another code page, the name cannot be compared, but the LMS's id after it still can.
    return record.student.isascii() or written.startswith("anon-") or not written.endswith(record.lms_id)


def _add(entry: Entry, cells: Cells, seen: str, where: str) -> None:
    given, before = _mark_in(cells, entry.row), entry.mark
    if given and before and (given.points != before.points or (given.lines and before.lines not in ([], given.lines))):
        raise RowError(f"gives {entry.label} {_spelled(given)}, and {entry.where} gives {_spelled(before)}. Keep one.")
    if given and not (before and before.lines):
        entry.mark, entry.seen, entry.where = given, seen, where
    if cells["comment"] and cells["comment"] not in entry.comments:
        entry.comments.append(cells["comment"])


def _mark_in(cells: Cells, blank: Row) -> Row | None:
    mark = _points(cells, "mark", blank.worth or 0) if cells["mark"] else None
    filled = [column for column, cell in cells.items() if column.startswith("line ") and cell]
    if not filled:
        return None if mark is None else blank._replace(points=mark, lines=[])
    wanted = {line_column(place): most for place, most in enumerate(blank.out_of)}
    if filled != list(wanted):
        raise RowError(f"fills in {', '.join(filled)}, but the rubric has {len(wanted)} lines. Give a missed line 0.")
    lines = [_points(cells, column, most) for column, most in wanted.items()]
    if mark not in (None, total := round(sum(lines), 6)):
        raise RowError(f"has the mark {cells['mark']}, but its lines add up to {total:g}. Clear one of them.")
    return blank._replace(points=total, lines=lines)


def _points(cells: Cells, column: str, most: float) -> float:
    points = parse_number(cells[column], thousands=False)
    if not 0 <= points <= most:
        raise RowError(f"has {cells[column]!r} as its {column}. Make it a number from 0 to {most:g}.")
    return points


def _spelled(mark: Row) -> str:
    return " + ".join(map(number, mark.lines)) or number(mark.points)
