"""Marking in spreadsheets: one sheet a question goes out to the assistants, and comes back merged."""

from dataclasses import dataclass
from pathlib import Path

from biasgrade.classroom.publish import publish
from biasgrade.classroom.results import number, results
from biasgrade.classroom.workspace import GRADED, WAITING, WHOLE_LAB, Record, Workspace, digest
from biaslab import spreadsheet
from biaslab.errors import LabError

WIDTHS = {"student": 22, "answer": 90, "mark": 7, "comment": 45, "notes": 30, "question": 18, "ticket": 20}
HOW_TO = "Fill in `mark` (0 to {points:g}) and `comment`. Leave other people's rows blank, or delete them."
CELL_CHARACTERS = 32_000  # Excel's limit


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
        rows = []
        for standing in (one for one in standings if one.record.status == GRADED):
            record, given = standing.record, standing.scores[name]
            notes = [f"marked already: {number(given)}"] * (given is not None) + [
                f for f in standing.flags if name in f
            ]
            notes += [f"{key}: {value}" for key, value in record.replies.items()]
            answer = record.answers[name]
            if len(answer) > CELL_CHARACTERS:
                answer = f"[Cut short here. Read it whole in formgrader.]\n{answer[:CELL_CHARACTERS]}"
            rows.append([record.student, answer, "", "", "; ".join(notes), name, _ticket(record, name)])
        title = [*question.text.splitlines(), *question.rubric.splitlines(), HOW_TO.format(points=question.points)]
        sheets[folder / f"{name}.xlsx"] = title, rows
    by_hand = [
        [
            r.student,
            "\n".join([r.status, *r.reports]),
            "",
            "",
            f"marked already: {number(r.hand_mark)}" * (r.hand_mark is not None),
            WHOLE_LAB,
            _ticket(r, WHOLE_LAB),
        ]
        for r in (standing.record for standing in standings)
        if r.status not in (GRADED, WAITING)
    ]
    if by_hand:
        sheets[folder / f"{WHOLE_LAB}.xlsx"] = (
            ["Hand-ins that were not autograded.", HOW_TO.format(points=lab.points)],
            by_hand,
        )
    if taken := [file for file in sheets if file.exists()]:
        raise LabError(
            f"{taken[0]} exists, and may hold marks. Merge it and move it away, or give another --out folder."
        )
    for file, (title, rows) in sheets.items():
        spreadsheet.write_table(file, title, WIDTHS, rows)
    return list(sheets)


def merge_sheets(workspace: Workspace, paths: list[Path]) -> list[str]:
    """Put the sheets' marks into the gradebook: all or, if any is at fault, none. Return what to tell the user."""
    lab, records = workspace.lab, {digest(record.id)[:8]: record for record in workspace.records()}
    points = {name: question.points for name, question in lab.questions.items()} | {WHOLE_LAB: lab.points}
    entries: dict[tuple[str, str], Entry] = {}
    faults = []
    for file in _files(paths):
        table = spreadsheet.read_table(
            file, {"student": [], "mark": ["score", "points"], "comment": ["comments"], "question": [], "ticket": []}
        )
        for line, row in zip(table.index, table.to_dict("records"), strict=True):
            where, name, ticket = f"Row {line} of {file.name}", row["question"].lower(), row["ticket"].lower()
            if not (row["mark"] or row["comment"]):
                continue
            record = records.get(ticket[1:9])
            if record is None or name not in points:
                faults.append(
                    f"{where} is of no student or question in this class. Restore its `question` and `ticket`."
                )
            elif ticket != _ticket(record, name) or (record.status == GRADED) == (name == WHOLE_LAB):
                faults.append(
                    f"{where}: {record.student}'s hand-in has changed since. Clear the row, and mark a new sheet."
                )
            elif (
                row["student"].lstrip("'0").casefold() != record.student.strip().lstrip("'0").casefold()
                and row["student"].isascii()
                and record.student.isascii()
            ):
                faults.append(
                    f"{where} names {row['student']}, but its ticket is {record.student}'s. Was one column sorted "
                    "alone?"
                )
            elif (mark := _mark(row["mark"])) is not None and not 0 <= mark <= points[name]:
                faults.append(f"{where} has the mark {row['mark']!r}. Make it a number from 0 to {points[name]:g}.")
            else:
                old = entries.get((ticket[1:9], name), Entry(None, "", where))
                if None not in (old.mark, mark) and old.mark != mark:
                    faults.append(
                        f"{where} gives {record.student} {number(mark)}, and {old.where} gives {number(old.mark)}. "
                        "Keep one."
                    )
                comment = "\n".join(dict.fromkeys(filter(None, [old.comment, row["comment"]])))
                entries[ticket[1:9], name] = Entry(old.mark if mark is None else mark, comment, where)
    if faults:
        raise LabError("\n".join(["No mark was merged.", *faults]))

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
    publish(workspace)
    return [*told, f"Merged {sum(entry.mark is not None for entry in entries.values())} marks."]


def _ticket(record: Record, question: str) -> str:
    """Says whose row it is, and of which answer. The letter keeps a spreadsheet from reading it as a number."""
    marked = record.content if question == WHOLE_LAB else record.answers.get(question, "")
    return f"t{digest(record.id)[:8]}{digest(question + marked)[:6]}"


def _mark(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        return float("nan")  # which is in no range


def _files(paths: list[Path]) -> list[Path]:
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    sheets = [
        f for f in files if f in paths or (f.suffix.lower() in (".xlsx", ".csv", ".tsv") and f.name[0] not in ".~")
    ]
    if not sheets:
        raise LabError(f"There is no .xlsx or .csv sheet in {paths[0]}. Give the filled-in sheets, or their folder.")
    return sheets
