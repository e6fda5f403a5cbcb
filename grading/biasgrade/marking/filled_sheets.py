"""Read the sheets that come back from the markers. A row at fault is named, and then none is taken."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from biasgrade.folder.flags import number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ, QUIZ_MARKS, WHOLE_LAB, Gives, Marks, Row
from biasgrade.folder.record import Record
from biasgrade.lab.scheme import Scheme
from biasgrade.marking.blank_sheets import answer_shown, line_column
from biasgrade.marking.tickets import Ticket, alias, key_of, read_ticket, ticket
from biaslab.errors import LabError, typed
from biaslab.files import spreadsheet
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import heading

COLUMNS = {"student": [], "mark": ["score", "points"], "comment": ["comments"], "question": [], "ticket": []}
SUFFIXES = (".xlsx", ".csv", ".tsv")


class RowError(Exception):
    """The rest of a sentence that begins with the row's place."""


@dataclass
class Entry:
    """What all the sheets say of one answer."""

    scheme: Scheme
    record: Record
    row: Row  # whose it is, and the last sheet that spoke of it
    mark: Row | None = None
    seen: str = ""  # the mark that stood when that sheet was made
    where: str = ""  # the row that gave the mark
    comments: list[str] = field(default_factory=list)

    @property
    def question(self) -> str:
        return self.row.part


@dataclass
class Question:
    """One question's answers, which a sheet's rows must be of."""

    scheme: Scheme
    name: str
    records: dict[str, Record]  # by the key in a ticket

    @cached_property
    def writers(self) -> dict[str, set[str]]:
        """Who wrote each text that a sheet may show."""
        found = defaultdict(set)
        for record in self.records.values():
            if self.name in record.answers:
                found[heading(answer_shown(record, self.name, [record]))].add(record.id)
        return found

    def is_anothers(self, text: str, record: Record) -> bool:
        """A text that is nobody's has only been written in, or spoilt by a spreadsheet."""
        if self.name in (WHOLE_LAB, QUIZ) or heading(text) == heading(record.answers[self.name]):
            return False
        return record.id not in self.writers.get(heading(text), {record.id})


def read_entries(folder: Folder, paths: list[Path], grades: list[Grade]) -> list[Entry]:
    counted = {(grade.record.id, lab.scheme.name): lab.record for grade in grades for lab in grade.labs}
    questions = {QUIZ: Question(folder.schemes[0], QUIZ, {key_of(grade.record): grade.record for grade in grades})}
    for scheme in folder.schemes:
        records = {key_of(record): record for record in folder.records(scheme)}
        for name in [*scheme.questions, *scheme.findings, WHOLE_LAB]:
            questions[(folder.prefix(scheme) + name).lower()] = Question(scheme, name, records)
    most_lines = max([len(one.lines) for scheme in folder.schemes for one in scheme.questions.values()], default=0)
    lines = list(map(line_column, range(most_lines)))
    optional = ["marker", "notes", "answer", *lines]

    entries: dict[tuple[str, str], Entry] = {}
    faults = []
    for file in _files(paths):
        table = spreadsheet.read_table(file, COLUMNS | {column: [] for column in optional}, optional)
        shows_answers = any(table["answer"])
        for line, cells in zip(table.index, table.to_dict("records"), strict=True):
            row = {str(column): cell for column, cell in cells.items()}
            if not any(row[column] for column in ("mark", "comment", *lines)):
                continue
            sheet = f"{file.parent.name}/{file.name}" if row["marker"] == file.parent.name else file.name
            where, held = f"Row {line} of {sheet}", read_ticket(row["ticket"])
            question = questions.get(row["question"].lower())
            try:
                if held is None or question is None or held.key not in question.records:
                    raise RowError(
                        "is of no student or question in this class. Restore its `question` and `ticket`, or delete it."
                    )
                record, scheme = question.records[held.key], question.scheme
                about = Row(Gives.MARK, record.id, scheme.name, question.name, sheet=file.name, made=held.made)
                about = about._replace(version=record.versions(scheme).get(question.name, ""), marker=row["marker"])
                if question.name == QUIZ:  # each partner sits their own
                    about = about._replace(lab="", version=QUIZ)
                _require_current(Entry(scheme, record, about), held, row["student"])
                if shows_answers and question.is_anothers(row["answer"], record):
                    raise RowError("shows another row's answer. Was one column sorted alone? Mark a new sheet.")
                partner = counted[record.id, scheme.name]
                if question.name != QUIZ and _has_the_same_answer(partner, about, folder.marks):
                    record, about = partner, about._replace(student=partner.id)
                entry = entries.setdefault((record.id, row["question"].lower()), Entry(scheme, record, about))
                entry.row = about
                _add(entry, row, held, where)
            except RowError as fault:
                faults.append(f"{where} {fault}")
    if faults:
        raise LabError("\n".join(["No mark was merged.", *faults]))
    return list(entries.values())


def _has_the_same_answer(partner: Record, about: Row, marks: Marks) -> bool:
    """A partner's hand-in may have come to count since the sheet was made. The mark is then weighed against theirs."""
    theirs, ours = (marks.part(student, about.lab, about.part) for student in (partner.id, about.student))
    return theirs.answer == ours.answer and not partner.status.pending


def _require_current(entry: Entry, held: Ticket, student: str) -> None:
    record = entry.record
    if record.status.pending:
        raise RowError(f"is of {record.student}, whose hand-in waits to be graded. Run {typed('grade')} again first.")
    if held.answer != ticket(record, entry.question).answer or not entry.row.version:
        raise RowError(f"is out of date: {record.student}'s hand-in has changed since. Clear it, and mark a new sheet.")
    if student.lower() != alias(record, entry.question) and _is_someone_else(student, record):
        raise RowError(f"names {student}, but has another student's ticket. Was one column sorted alone?")


def _add(entry: Entry, row: dict[str, str], held: Ticket, where: str) -> None:
    scheme = entry.scheme
    rubric = scheme.questions[entry.question].lines if entry.question in scheme.questions else []
    out_of = [line.points for line in rubric]
    lines = _lines(row, out_of)
    most = QUIZ_MARKS if entry.question == QUIZ else scheme.parts.get(entry.question, scheme.points)
    mark = _points(row["mark"], "mark", most) if row["mark"] else None
    if lines:
        if mark not in (None, round(sum(lines), 6)):
            raise RowError(f"has the mark {row['mark']}, but its lines add up to {sum(lines):g}. Clear one of them.")
        mark = round(sum(lines), 6)
    if mark is not None:
        before = entry.mark
        if before and (before.points != mark or (lines and before.lines not in ([], lines))):
            raise RowError(
                f"gives {entry.record.student} {_spelled(mark, lines)}, and {entry.where} gives "
                f"{_spelled(before.points, before.lines)}. Keep one."
            )
        if not (before and before.lines):
            entry.mark = entry.row._replace(points=mark, lines=lines, out_of=out_of)
            entry.seen = held.seen if held.made else _seen_by_format_1(row["notes"])
            entry.where = where
    if row["comment"] and row["comment"] not in entry.comments:
        entry.comments.append(row["comment"])


def _seen_by_format_1(notes: str) -> str:
    """Its ticket does not say which mark stood when the sheet was made."""
    found = re.match(r"marked already: ([\d.]+)", notes)
    return found[1] if found else ""


def _lines(row: dict[str, str], out_of: list[float]) -> list[float]:
    filled = [column for column, cell in row.items() if column.startswith("line ") and cell]
    wanted = [line_column(place) for place in range(len(out_of))]
    if not filled:
        return []
    if filled != wanted:
        raise RowError(f"fills in {', '.join(filled)}, but the rubric has {len(wanted)} lines. Give a missed line 0.")
    return [_points(row[column], column, most) for column, most in zip(wanted, out_of, strict=True)]


def _points(text: str, column: str, most: float) -> float:
    points = parse_number(text, thousands=False)
    if not 0 <= points <= most:
        raise RowError(f"has {text!r} as its {column}. Make it a number from 0 to {most:g}.")
    return points


def _spelled(mark: float | None, lines: Sequence[float]) -> str:
    return " + ".join(map(number, lines)) if lines else number(mark)


def _is_someone_else(written: str, record: Record) -> bool:
    """A sheet of format 1 has names. A spreadsheet may drop their leading zeros, or spoil their accents."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9]", "", name.lower()).lstrip("0")

    if plain(written) in (plain(record.student), plain(record.id)):
        return False
    # Saved in another code page, the name cannot be compared, but Canvas's or Moodle's id still can.
    return record.student.isascii() or written.startswith("anon-") or not written.endswith(record.lms_id)


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        if path.is_dir():
            inside = sorted(path.rglob("[!.~]*"))
            files += [file for file in inside if file.suffix.lower() in SUFFIXES]
        else:
            files.append(path)
    if not files:
        raise LabError(f"There is no .xlsx or .csv sheet in {paths[0]}. Give the filled-in sheets, or their folder.")
    return files
