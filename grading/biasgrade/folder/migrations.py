"""Read what format 1 stored. It kept sentences where there are now data, and no scheme but nbgrader's source."""

import ast
import csv
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.record import Record, fingerprint
from biasgrade.lab.master import REPLIES_HAND_IN, Question
from biasgrade.lab.scheme import Scheme, supplied_code

ABOUT_QUESTIONS = {
    "question not found": Kind.QUESTION_NOT_FOUND,
    "blank, but there is text elsewhere": Kind.BLANK_WITH_STRAY_TEXT,
    "close to the model answer": Kind.NEAR_MODEL_ANSWER,
}
STATUSES = {
    "graded": Status.GRADED,
    "waiting to be graded": Status.WAITING,
    "grading failed": Status.FAILED,
    "report to mark by hand": Status.BY_HAND,
    "too large": Status.TOO_LARGE,
    "damaged file": Status.DAMAGED,
    "wrong lab": Status.WRONG_LAB,
    "not a notebook": Status.NOT_A_NOTEBOOK,
    "empty file": Status.EMPTY,
}
REPLY_COLUMNS = ["model", "source", "replies", "screenshots"]


def record_from_format_1(fields: dict[str, Any]) -> Record:
    status, _, reason = fields["status"].partition(": ")
    fields["status"] = STATUSES[status]
    fields["reason"] = _flag(reason) if reason else None
    for key in ("intake_flags", "notes", "flags"):
        fields[key] = [_flag(words) for words in fields[key]]
    fields["facts"] = fields.pop("replies")
    fields["fingerprints"] = {name: fingerprint(name, text) for name, text in fields["answers"].items()}
    return Record(**fields)


def _flag(words: str) -> Flag:
    opening, _, parts = words.partition(": ")
    if opening in ABOUT_QUESTIONS:
        return Flag(ABOUT_QUESTIONS[opening], parts=parts.split(", "))
    return Flag(Kind.WORDED, words=words)


def students_of_format_1(folder: Path) -> list[str]:
    """Only grades.csv lists them."""
    return list(published_rows(folder))


def published_rows(folder: Path) -> dict[str, dict[str, str]]:
    """The rows of grades.csv, by the id of each student's record."""
    pages = ((re.fullmatch(r"feedback/(.+)\.html", row.get("feedback") or ""), row) for row in _grades(folder))
    return {found[1]: row for found, row in pages if found}


def source_of_format_1(folder: Path, lab: str) -> Path:
    return folder / "course" / "source" / lab / f"{lab}.ipynb"


def scheme_of_format_1(folder: Path, facts: dict[str, Any]) -> Scheme:
    lab = facts["lab"]
    source = source_of_format_1(folder, lab).read_text(encoding="utf-8")
    cells = nbformat.reads(source, as_version=4).cells
    if digest(source) != facts["released"]:
        cells = _as_in_gradebook(cells, folder / "course" / "gradebook.db")
    by_id = {cell.id: cell for cell in cells}
    exercises, cases, questions, prose = {}, {}, {}, {}
    for cell in cells:
        points = cell.metadata.get("nbgrader", {}).get("points")
        if cell.cell_type == "code" and points is not None:
            cell.source, _, test = cell.source.partition("\n# BEGIN HIDDEN TESTS\n")
            *_, cases[cell.id] = ast.literal_eval(test.splitlines()[1].removeprefix("_score"))
            exercises[cell.id] = points
        elif points is not None:
            text, _, rubric = by_id[f"{cell.id}-question"].source.partition("\nBEGIN MARK SCHEME\n\n")
            questions[cell.id] = Question(points, text, cell.source, rubric.removesuffix("\n\nEND MARK SCHEME"))
            prose[text] = cell.id
        elif cell.cell_type != "code" and not cell.id.endswith("-question"):
            prose[cell.source] = ""
    had_replies = any("screenshots" in row for row in _grades(folder))
    return Scheme(
        name=lab,
        release="",
        title=cells[0].source.splitlines()[0].lstrip("# "),
        setup=by_id["setup"].source.partition("    importlib.invalidate_caches()\n\n")[2],
        exercises=exercises,
        cases=cases,
        questions=questions,
        prose=prose,
        code=supplied_code(cells),
        hand_in=REPLIES_HAND_IN if had_replies else "",
        hand_in_columns=REPLY_COLUMNS if had_replies else [],
        takes_reports=False,  # only `grade` asks, and it first takes the lab's own scheme
    )


def _as_in_gradebook(cells: list[NotebookNode], gradebook: Path) -> list[NotebookNode]:
    """A changed lab that nbgrader refused was still written to the source. The gradebook has the one that graded."""
    query = """
        SELECT source_cell.name, source_cell.cell_type, source, max_score FROM source_cell
        LEFT JOIN base_cell ON base_cell.name = source_cell.name AND type = 'GradeCell'
        LEFT JOIN grade_cells ON grade_cells.id = base_cell.id ORDER BY source_cell.rowid"""
    with closing(sqlite3.connect(f"{gradebook.as_uri()}?mode=ro", uri=True)) as database:
        rows = database.execute(query).fetchall()
    model_answers = {cell.id: cell.source for cell in cells}
    kept = [cell for cell in cells if "nbgrader" not in cell.metadata]
    for name, kind, source, points in rows:
        if kind == "markdown" and points is not None:
            source = model_answers.get(name, "The model answer was not kept.")
        metadata = {"nbgrader": {"points": points}}
        kept.append(nbformat.from_dict({"id": name, "cell_type": kind, "source": source, "metadata": metadata}))
    return kept


def _grades(folder: Path) -> list[dict[str, str]]:
    file = folder / "grades.csv"
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
    return list(csv.DictReader(text.splitlines()))
