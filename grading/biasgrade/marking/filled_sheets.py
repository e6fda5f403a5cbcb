"""Read the sheets that come back from the markers. A row at fault is named, and then none is taken."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from biasgrade.folder.flags import Status, number
from biasgrade.folder.record import WHOLE_LAB, Record, SheetMark
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.blank_sheets import line_column
from biasgrade.marking.own_tables import number_in
from biasgrade.marking.tickets import Ticket, alias, key_of, read_ticket, ticket
from biaslab.errors import LabError, typed
from biaslab.files import spreadsheet

COLUMNS = {"student": [], "mark": ["score", "points"], "comment": ["comments"], "question": [], "ticket": []}
SUFFIXES = (".xlsx", ".csv", ".tsv")


class RowError(Exception):
    """The rest of a sentence that begins with the row's place."""


@dataclass
class Entry:
    """What all the sheets say of one answer."""

    lab: Workspace
    record: Record
    question: str
    given: SheetMark | None = None
    seen: str = ""  # the mark that stood when that sheet was made
    where: str = ""  # the row that gave the mark
    comments: list[str] = field(default_factory=list)


def read_entries(workspace: Workspace, paths: list[Path]) -> list[Entry]:
    questions = {}
    for lab in workspace.each_lab():
        records = {key_of(record): record for record in lab.records()}
        for name in [*lab.scheme.questions, *lab.scheme.findings, WHOLE_LAB]:
            questions[(lab.prefix + name).lower()] = lab, name, records
    most_lines = max([len(one.lines) for scheme in workspace.schemes for one in scheme.questions.values()], default=0)
    optional = ["marker", "notes", *map(line_column, range(most_lines))]

    entries: dict[tuple[str, str], Entry] = {}
    faults = []
    for file in _files(paths):
        table = spreadsheet.read_table(file, COLUMNS | {column: [] for column in optional}, optional)
        for line, cells in zip(table.index, table.to_dict("records"), strict=True):
            row = {str(column): cell for column, cell in cells.items()}
            if not any(row[column] for column in ("mark", "comment", *optional[2:])):
                continue
            sheet = f"{file.parent.name}/{file.name}" if row["marker"] == file.parent.name else file.name
            where, held = f"Row {line} of {sheet}", read_ticket(row["ticket"])
            lab, name, records = questions.get(row["question"].lower(), (workspace, "", {}))
            try:
                if held is None or held.key not in records:
                    raise RowError("is of no student or question in this class. Restore its `question` and `ticket`.")
                entry = entries.setdefault((held.key, lab.prefix + name), Entry(lab, records[held.key], name))
                _require_current(entry, held, row["student"])
                _add(entry, row, held, file, where)
            except RowError as fault:
                faults.append(f"{where} {fault}")
    if faults:
        raise LabError("\n".join(["No mark was merged.", *faults]))
    return list(entries.values())


def _require_current(entry: Entry, held: Ticket, student: str) -> None:
    record, is_whole = entry.record, entry.question == WHOLE_LAB
    if record.status is Status.WAITING:
        raise RowError(f"is of {record.student}, whose hand-in waits to be graded. Run {typed('grade')} again first.")
    if held.answer != ticket(record, entry.question).answer or record.status.marked_whole != is_whole:
        raise RowError(f"is out of date: {record.student}'s hand-in has changed since. Clear it, and mark a new sheet.")
    if student.lower() != alias(record, entry.question) and _is_someone_else(student, record):
        raise RowError(f"names {student}, but has another student's ticket. Was one column sorted alone?")


def _add(entry: Entry, row: dict[str, str], held: Ticket, file: Path, where: str) -> None:
    scheme = entry.lab.scheme
    rubric = scheme.questions[entry.question].lines if entry.question in scheme.questions else []
    out_of = [line.points for line in rubric]
    lines = _lines(row, out_of)
    mark = _points(row["mark"], "mark", scheme.parts.get(entry.question, scheme.points)) if row["mark"] else None
    if lines:
        if mark not in (None, round(sum(lines), 6)):
            raise RowError(f"has the mark {row['mark']}, but its lines add up to {sum(lines):g}. Clear one of them.")
        mark = round(sum(lines), 6)
    if mark is not None:
        before = entry.given
        if before and (before["mark"] != mark or (lines and before["lines"] not in ([], lines))):
            raise RowError(
                f"gives {entry.record.student} {_spelled(mark, lines)}, and {entry.where} gives "
                f"{_spelled(before['mark'], before['lines'])}. Keep one."
            )
        if not (before and before["lines"]):
            entry.given = SheetMark(
                mark=mark, lines=lines, out_of=out_of, marker=row["marker"], sheet=file.name, made=held.made
            )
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
    if not 0 <= number_in(text) <= most:
        raise RowError(f"has {text!r} as its {column}. Make it a number from 0 to {most:g}.")
    return number_in(text)


def _spelled(mark: float, lines: list[float]) -> str:
    return " + ".join(map(number, lines or [mark]))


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
