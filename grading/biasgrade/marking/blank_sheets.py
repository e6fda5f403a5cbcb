"""The sheets that go out to the markers: one for each question, and one for hand-ins that are marked whole."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from biasgrade.folder.flags import Flag, Kind, number
from biasgrade.folder.grades import LabGrade
from biasgrade.folder.marks import WHOLE_LAB
from biasgrade.folder.record import Record
from biasgrade.lab.master import Question
from biasgrade.lab.rubric import RubricLine
from biasgrade.marking.row_ids import alias, row_id
from biaslab.files.spreadsheet import heading

WIDTHS = {"student": 13, "answer": 80, "mark": 7, "comment": 40, "notes": 30, "question": 18, "row id": 20}
LINE_WIDTH = 20
LONG_NOTES, LONG_NOTES_WIDTH = 700, 150  # a row shows about 27 lines at most, and the notes may hold a whole report
BY_LINE = "Give each `line` its points, 0 where it was missed: the student is told what to look at again. Or else: "
HOW_TO = "Fill in `mark` (0 to {most}). A `comment` is optional. Leave other people's rows blank, or delete them."
CELL_CHARACTERS = 32_000  # Excel's limit
PICTURE = re.compile(r"!\[[^\]\n]*\]\((?:attachment|data):[^)]*\)")
WORD = re.compile(r"[^\W_]+")
NAME_WORDS = 4  # at most
Row = dict[str, str]


@dataclass
class Sheet:
    title: list[str]
    rows: list[Row]
    lines: list[RubricLine] = field(default_factory=list)

    @property
    def hints(self) -> dict[str, str]:
        """What stands above each line's heading."""
        return {line_column(at): f"0 to {line.points:g}: {line.text}" for at, line in enumerate(self.lines)}

    @property
    def widths(self) -> dict[str, int]:
        first = {column: WIDTHS[column] for column in ("student", "answer")}
        widths = first | dict.fromkeys(self.hints, LINE_WIDTH) | WIDTHS | {"marker": 10}
        if any(len(row["notes"]) > LONG_NOTES for row in self.rows):
            widths["notes"] = LONG_NOTES_WIDTH
        return widths


def line_column(place: int) -> str:
    return f"line {place + 1}"


def blank_sheets(hand_ins: list[LabGrade], everyone: dict[str, list[Record]], made: int) -> dict[str, Sheet]:
    """For one lab. `everyone` has, by a hand-in's id, all whose work it is. The aliases put the rows in no order."""
    scheme, prefix = hand_ins[0].scheme, hand_ins[0].prefix
    graded = [one for one in hand_ins if one.graded]

    def rows(wanted: list[LabGrade], name: str) -> list[Row]:
        unsorted = [_row(one, name, everyone[one.record.id], made) for one in wanted]
        return sorted(unsorted, key=lambda row: row["student"])

    sheets = {name: Sheet(_guide(one), rows(graded, name), one.lines) for name, one in scheme.questions.items()}
    for name, points in scheme.findings.items():
        if unscored := [one for one in graded if one.parts[name].auto_score is None]:
            title = ["Findings that the grader could not mark. The notes say why.", HOW_TO.format(most=number(points))]
            sheets[name] = Sheet(title, rows(unscored, name))
    if by_hand := [one for one in hand_ins if one.record.status.marked_whole]:
        title = ["Hand-ins that were not autograded. Mark each as a whole.", HOW_TO.format(most=number(scheme.points))]
        sheets[WHOLE_LAB] = Sheet(title, rows(by_hand, WHOLE_LAB))
    return {prefix + name: sheet for name, sheet in sheets.items()}


def report_copies(record: Record) -> dict[str, str]:
    """Where each of a student's reports goes, beside the sheets, under a name that is not theirs."""
    return {report: f"reports/{alias(record, report)}{PurePosixPath(report).suffix}" for report in record.reports}


def answer_shown(record: Record, name: str, authors: list[Record]) -> str:
    return _without_names(PICTURE.sub("[a picture: see formgrader]", record.answers[name]), record, authors)


def _guide(question: Question) -> list[str]:
    lines = [f"line {at + 1} (0 to {line.points:g}): {line.text}" for at, line in enumerate(question.lines)]
    rubric = "\n".join([*lines, question.rubric_remarks])
    how_to = (BY_LINE if lines else "") + HOW_TO.format(most=number(question.points))
    guide = f"{question.text}\n\nRubric\n{rubric.strip()}\n\nModel answer\n{question.answer}\n\n{how_to}"
    return guide.lstrip("# ").replace("*", "").splitlines()


def _row(hand_in: LabGrade, name: str, authors: list[Record], made: int) -> Row:
    record, reports = hand_in.record, list(report_copies(hand_in.record).values())
    part = hand_in.parts[name]
    given = part.by_hand if part.mark else part.score
    notes = [] if given is None else [f"marked already: {number(given)}"]
    if name == WHOLE_LAB:
        answer = "\n".join([record.status, *(reports or ["The class's report.html says whose it is."])])
        notes += ["nobody has read this file, which may not be the report"] if reports else []
    else:
        answer = answer_shown(record, name, authors)
        notes += _notes(hand_in, name) + reports
        notes += [_without_names(f"{key}: {value}", record, authors) for key, value in record.facts.items()]
    if len(answer) > CELL_CHARACTERS:
        answer = f"[Cut short here. Read it whole in formgrader.]\n{answer[:CELL_CHARACTERS]}"
    return {
        "student": alias(record, name),
        "answer": answer,
        "notes": "; ".join(notes),
        "question": hand_in.prefix + name,
        "row id": row_id(record, name, made, part.by_hand, hand_in.scheme.worth(name)),
    }


def _notes(hand_in: LabGrade, name: str) -> list[str]:
    notes = []
    for flag in hand_in.flags:
        if name in flag.parts:
            notes.append(str(Flag(flag.kind, **flag.details | {"parts": [name], "others": "another student"})))
        elif flag.kind is Kind.FIGURES_WITHOUT_CODE:
            notes.append(str(flag))
    if hand_in.parts[name].held:
        notes.append(f"if the work is their own, it earns {number(hand_in.record.exercises[name]['score'])}")
    if name in hand_in.record.exercises and (for_marker := hand_in.record.exercises[name].get("for_marker")):
        notes.append(for_marker)
    if name in hand_in.record.figures:
        notes.append(f"the right figures for their slice: {hand_in.record.figures[name]}")
    return notes


def _without_names(text: str, record: Record, authors: list[Record]) -> str:
    """Only a whole name or id goes. Lab 1's answers are full of first names, and any answer of short numbers."""
    known = [record.name_used, *(name for one in authors for name in (one.name, one.lms_id))]
    names = {heading(name) for name in known}
    names |= {heading("".join(reversed(WORD.findall(name)))) for name in known}
    names = {name for name in names if len(name) >= (5 if name.isdigit() else 2 if not name.isascii() else 3)}
    words, kept, done = list(WORD.finditer(text)), [], 0
    plain = [word[0].casefold() for word in words]
    for start, first in enumerate(words):
        for end in range(min(start + NAME_WORDS, len(words)), start, -1):
            run = plain[start:end]
            if first.start() >= done and ("".join(run) in names or "".join([run[-1], *run[:-1]]) in names):
                kept += [text[done : first.start()], "[name]"]
                done = words[end - 1].end()
    return "".join(kept) + text[done:]
