"""Marking in spreadsheets: one sheet a question goes out to the assistants, and comes back merged."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from biasgrade.classroom.files import digest
from biasgrade.classroom.publish import publish, summary
from biasgrade.classroom.results import Standing, counted, number, results
from biasgrade.classroom.workspace import GRADED, WAITING, WHOLE_LAB, Record, Workspace
from biasgrade.master import Lab
from biaslab import spreadsheet
from biaslab.errors import LabError

WIDTHS = {"student": 22, "answer": 90, "mark": 7, "comment": 45, "notes": 30, "question": 18, "ticket": 20}
HOW_TO = "Fill in `mark` (0 to {most}) and `comment`. Leave other people's rows blank, or delete them."
CELL_CHARACTERS = 32_000  # Excel's limit
PICTURE = re.compile(r"!\[[^\]\n]*\]\((?:attachment|data):[^)]*\)")
COLUMNS = {"student": [], "mark": ["score", "points"], "comment": ["comments"], "question": [], "ticket": []}


@dataclass(frozen=True)
class Entry:
    mark: float | None
    comment: str
    where: str


def write_sheets(workspace: Workspace, folder: Path) -> list[Path]:
    """A workbook for each question, and one for the hand-ins that have to be marked whole."""
    lab, standings = workspace.lab, results(workspace)
    sheets = {}
    for name, question in lab.questions.items():
        guide = f"{question.text}\n\nRubric\n{question.rubric}\n\nModel answer\n{question.answer}\n\n{HOW_TO}"
        title = guide.lstrip("# ").replace("*", "").replace("{most}", number(question.points)).splitlines()
        rows = [_answer_row(standing, name) for standing in standings if standing.record.status == GRADED]
        sheets[folder / f"{name}.xlsx"] = title, rows
    if by_hand := [one.record for one in standings if one.record.status not in (GRADED, WAITING)]:
        title = ["Hand-ins that were not autograded. Mark each as a whole.", HOW_TO.format(most=lab.points)]
        rows = [_row(one, WHOLE_LAB, "\n".join([one.status, *one.reports]), one.hand_mark, []) for one in by_hand]
        sheets[folder / f"{WHOLE_LAB}.xlsx"] = title, rows
    if taken := [file for file in sheets if file.exists()]:
        raise LabError(
            f"{taken[0]} exists, and may hold marks. Merge it and move it away, or give another --out folder."
        )
    for file, (title, rows) in sheets.items():
        spreadsheet.write_table(file, title, WIDTHS, rows)
    return list(sheets)


def _answer_row(standing: Standing, name: str) -> list[str]:
    record = standing.record
    answer = PICTURE.sub("[a picture: see formgrader]", record.answers[name])
    if len(answer) > CELL_CHARACTERS:
        answer = f"[Cut short here. Read it whole in formgrader.]\n{answer[:CELL_CHARACTERS]}"
    flags = [flag.partition(": ") for flag in standing.flags]
    notes = [flag for flag, _, about in flags if name in about.split(", ")]
    notes += [f"{key}: {value}" for key, value in record.replies.items()] + record.reports
    return _row(record, name, answer, standing.scores[name], notes)


def _row(record: Record, question: str, answer: str, given: float | None, notes: list[str]) -> list[str]:
    notes = [f"marked already: {number(given)}"] * (given is not None) + notes
    return [record.student, answer, "", "", "; ".join(notes), question, _ticket(record, question)]


def merge_sheets(workspace: Workspace, paths: list[Path]) -> list[str]:
    """Put the sheets' marks into the gradebook: all or, if any is at fault, none. Return what to tell the user."""
    lab, records = workspace.lab, {_key(record): record for record in workspace.records()}
    entries = _read_entries(_files(paths), records, lab)
    told = []
    with workspace.gradebook() as book:
        for (key, name), entry in entries.items():
            record = records[key]
            if name == WHOLE_LAB:
                before, record.hand_comment = record.hand_mark, entry.comment or record.hand_comment
                record.hand_mark = before if entry.mark is None else entry.mark
            else:
                place = (name, lab.name, lab.name, record.course_id)
                grade, comment_row = book.find_grade(*place), book.find_comment(*place)
                before, comment_row.manual_comment = grade.manual_score, entry.comment or comment_row.manual_comment
                if entry.mark is not None:
                    grade.manual_score, grade.needs_manual_grade = entry.mark, False
            if entry.mark is not None:
                record.marked_before_change.pop(name, None)
            if None not in (before, entry.mark) and before != entry.mark:
                told.append(f"{record.student}, {name}: {number(before)} is now {number(entry.mark)}.")
        book.db.commit()
    for key in {key for key, _ in entries}:
        workspace.save(records[key])
    after = summary(publish(workspace))
    return [*told, f"Merged {counted(sum(entry.mark is not None for entry in entries.values()), 'mark')}.", after]


def _read_entries(files: list[Path], records: dict[str, Record], lab: Lab) -> dict[tuple[str, str], Entry]:
    """The marks and comments of all sheets, by student and question."""
    points = {name: question.points for name, question in lab.questions.items()} | {WHOLE_LAB: lab.points}
    entries: dict[tuple[str, str], Entry] = {}
    faults = []
    for file in files:
        table = spreadsheet.read_table(file, COLUMNS)
        for line, row in zip(table.index, table.to_dict("records"), strict=True):
            if not (row["mark"] or row["comment"]):
                continue
            where, name, ticket = f"Row {line} of {file.name}", row["question"].lower(), row["ticket"].lower()
            record, mark = records.get(ticket[1:9]), _mark(row["mark"])
            old = entries.get((ticket[1:9], name), Entry(None, "", where))
            if record is None or name not in points:
                fault = "is of no student or question in this class. Restore its `question` and `ticket`."
            elif ticket != _ticket(record, name) or (record.status == GRADED) == (name == WHOLE_LAB):
                fault = f"is out of date: {record.student}'s hand-in has changed since. Clear it, and mark a new sheet."
            elif _is_someone_else(row["student"], record):
                fault = f"names {row['student']}, but its ticket is {record.student}'s. Was one column sorted alone?"
            elif mark is not None and not 0 <= mark <= points[name]:
                fault = f"has the mark {row['mark']!r}. Make it a number from 0 to {points[name]:g}."
            elif None not in (old.mark, mark) and old.mark != mark:
                fault = f"gives {record.student} {number(mark)}, and {old.where} gives {number(old.mark)}. Keep one."
            else:
                comment = "\n".join(dict.fromkeys(filter(None, [old.comment, row["comment"]])))
                entries[ticket[1:9], name] = replace(old if mark is None else Entry(mark, "", where), comment=comment)
                continue
            faults.append(f"{where} {fault}")
    if faults:
        raise LabError("\n".join(["No mark was merged.", *faults]))
    return entries


def _is_someone_else(written: str, record: Record) -> bool:
    """A spreadsheet may drop a name's leading zeros, or spoil its accents."""

    def plain(name: str) -> str:
        return re.sub(r"[^a-z0-9]", "", name.lower()).lstrip("0")

    if plain(written) in (plain(record.student), plain(record.id)):
        return False
    # Saved in another code page, the name cannot be compared, but Canvas's or Moodle's id still can.
    return record.student.isascii() or not written.endswith(record.lms_id)


def _key(record: Record) -> str:
    return digest(record.id)[:8]


def _ticket(record: Record, question: str) -> str:
    """Says whose row it is, and of which answer. The letter keeps a spreadsheet from reading it as a number."""
    marked = record.content if question == WHOLE_LAB else record.answers.get(question, "")
    return f"t{_key(record)}{digest(question + marked)[:6]}"


def _mark(text: str) -> float | None:
    if not text:
        return None
    # Not a number is in no range. float() alone would read 1_0 as ten.
    return float(text.replace(",", ".")) if re.fullmatch(r"\+?(\d+[.,]?|\d*[.,]\d+)", text) else float("nan")


def _files(paths: list[Path]) -> list[Path]:
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    sheets = [
        f for f in files if f in paths or (f.suffix.lower() in (".xlsx", ".csv", ".tsv") and f.name[0] not in ".~")
    ]
    if not sheets:
        raise LabError(f"There is no .xlsx or .csv sheet in {paths[0]}. Give the filled-in sheets, or their folder.")
    return sheets
