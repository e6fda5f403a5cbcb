"""Read what formats 1 and 2 stored. Their records are never rewritten, so that their own kit can still grade late work.

Both kept marks in the gradebook and the records. Format 1 also kept sentences where there are now data, and no scheme.
"""

import ast
import csv
import dataclasses
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from biasgrade.folder.course import PLUG_INS, notebook_of
from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Kind, Status, number
from biasgrade.folder.gradebook import Field, Inputs, is_whole
from biasgrade.folder.marks import ADJUSTMENT, LATE_PENALTY, WHOLE_LAB, Gives, Marks, Row
from biasgrade.folder.record import Record, fingerprint, new_scores, read_record
from biasgrade.lab.master import REPLIES_HAND_IN, Question
from biasgrade.lab.scheme import Scheme, supplied_code
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

ABOUT_QUESTIONS = {
    "question not found": Kind.QUESTION_NOT_FOUND,
    "blank, but there is text elsewhere": Kind.BLANK_WITH_STRAY_TEXT,
    "close to the model answer": Kind.NEAR_MODEL_ANSWER,
}
ROW_ID_HEADINGS = ["ticket"]
REPLY_COLUMNS = ["model", "source", "replies", "screenshots"]
# For one lab: its scheme, its prefix, its records, and their fields in the gradebook.
Work = tuple[Scheme, str, list[Record], dict[str, dict[str, Field]]]


def earlier_facts(folder: Path, facts: dict[str, Any]) -> dict[str, Any]:
    """Its format stays, so that the kit which made it can still grade late work into it."""
    if "students" not in facts:  # only grades.csv lists them
        facts["students"] = list(_published_rows(folder))
    return facts | {"release": "", "labs": sorted(facts.get("editions") or [facts["lab"]])}


def earlier_record(stored: dict[str, Any], folder: Path, lab: str) -> Record:
    fields = _as_format_2(stored["record"]) if stored["format"] == 1 else stored["record"]
    record = read_record({one.name: fields[one.name] for one in dataclasses.fields(Record) if one.name in fields})
    # Only the marker's notebook kept which answers are surely blank, as the cells that have a checksum.
    if "" in record.answers.values() and (notebook := notebook_of(folder, "autograded", lab, record)).exists():
        cells = [cell["metadata"].get("nbgrader", {}) for cell in json.loads(notebook.read_bytes())["cells"]]
        checked = [cell["grade_id"] for cell in cells if "checksum" in cell]
        record.blank = [name for name in checked if record.answers.get(name) == ""]
    return record


def row_id_in(cells: dict[str, str]) -> str:
    """A sheet of version 2 does not give the points. Version 1 gives no time, and the mark only in the notes."""
    text = cells["row id"]
    if "-" not in text:
        seen = re.match(r"marked already: ([\d.]+)", cells["notes"])
        text += f"-0-{seen[1] if seen else ''}"
    return text if "/" in text else f"{text}/"


def mend_course(course: Path, has_marks: bool) -> None:
    if not has_marks and not is_whole(gradebook := course / "gradebook.db"):
        raise LabError(
            f"The gradebook {gradebook} is missing or damaged, and holds this folder's marks. Put back its newest "
            "copy, or else copy records/gradebook.backup to its place, if the folder has one."
        )
    config = course / "nbgrader_config.py"
    if "GenerateFeedback" not in (text := config.read_text(encoding="utf-8")):  # nbgrader's own shows the rubrics
        write_whole(config, f"{text}\nc.GenerateFeedback.update({PLUG_INS['GenerateFeedback']!r})\n")


def take_earlier_marks(folder: Path, marks: Marks, work: list[Work]) -> None:
    """The first time, as history that changes.csv has already. Later, only what that kit has merged since."""
    is_first, published, rows = not marks.rows, _published_rows(folder), list[Row]()
    for scheme, prefix, records, fields in work:
        students = folder / "records" / ("" if scheme is work[0][0] else scheme.name) / "students"
        for record in records:
            rows += new_scores(record, scheme, marks)
            stored = json.loads((students / f"{record.id}.json").read_bytes())["record"]
            for row in _marks_of(record, scheme, stored, fields.get(record.course_id, {})):
                if row.gives == Gives.MARK and row.sheet:
                    had = marks.part(record.id, scheme.name, row.part).rows
                    is_new = not any(one.sheet and (one.points, one.made) == (row.points, row.made) for one in had)
                elif row.gives == Gives.MARK:  # one that grades.csv lacks is left to be taken as formgrader's edit
                    is_new = is_first and published.get(record.id, {}).get(prefix + row.part) == number(row.points)
                elif row.part == WHOLE_LAB:  # its comment, which is not in the gradebook
                    is_new = all(one.text != row.text for one in marks.part(record.id, scheme.name, row.part).rows)
                else:
                    is_new = is_first
                if is_new:
                    rows.append(row)
    if is_first:
        rows += _logged_rows(folder, work)
    marks.add(rows, dated=not is_first)


def _marks_of(record: Record, scheme: Scheme, stored: dict[str, Any], fields: dict[str, Field]) -> Iterator[Row]:
    inputs = {name: field.now for name, field in fields.items()}
    inputs[WHOLE_LAB] = Inputs(stored["hand_mark"], None, True, stored["hand_comment"])
    for name, given in inputs.items():
        is_stale = given.needs_marker and stored["marked_before_change"].get(name, -1) == given.mark
        version = "earlier" if is_stale else record.versions(scheme).get(name, "")
        row = Row(Gives.MARK, record.id, scheme.name, name, version=version)
        sheet = dict(stored.get("sheet_marks", {}).get(name, {}))
        if given.mark is not None and sheet.pop("mark", None) == given.mark:
            yield row._replace(points=given.mark, **sheet)
        elif given.mark is not None:
            yield row._replace(points=given.mark, sheet=f"{WHOLE_LAB}.xlsx" if name == WHOLE_LAB else "")
        if given.extra_credit:
            yield row._replace(gives=Gives.EXTRA_CREDIT, points=given.extra_credit)
        if given.comment:
            is_from_a_sheet = digest(f"{name} {given.comment}")[:8] in stored.get("merged", [])
            yield row._replace(gives=Gives.COMMENT, text=given.comment, sheet=f"{name}.xlsx" if is_from_a_sheet else "")


def _logged_rows(folder: Path, work: list[Work]) -> Iterator[Row]:
    """The groups, held findings and adjustments that format 2 had logged."""
    logged = {}
    with suppress(FileNotFoundError, ValueError):
        logged = json.loads((folder / "records/logged.json").read_bytes())
    for student, marks in logged.items():
        for name in (LATE_PENALTY, ADJUSTMENT):
            if name in marks and marks[name][0]:
                yield Row(Gives.ADJUSTMENT, student, part=name, points=float(marks[name][0]))
        for scheme, prefix, _, _ in work:
            own = {name: marks[prefix + name] for name in scheme.parts if prefix + name in marks}
            for whose in {whose for _, _, whose, _ in own.values()} - {"", student}:
                yield Row(Gives.GROUP, student, scheme.name, text=whose)
            for name in [name for name, (_, source, _, _) in own.items() if source == "withheld"]:
                yield Row(Gives.HOLD, student, scheme.name, name, text="a shared STUDENT")


def _as_format_2(fields: dict[str, Any]) -> dict[str, Any]:
    status, _, reason = fields["status"].partition(": ")
    fields["status"] = Status(status).name
    fields["reason"] = _flag(reason) if reason else None
    for key in ("intake_flags", "notes", "flags"):
        fields[key] = [_flag(words) for words in fields[key]]
    if fields["attachment"] and status == "graded":  # only Canvas numbered its uploads
        fields["upload"] = f"{fields['attachment']}_feedback.ipynb"
    fields["facts"] = fields.pop("replies")
    fields["fingerprints"] = {name: fingerprint(name, text) for name, text in fields["answers"].items()}
    return fields


def _flag(words: str) -> Flag:
    opening, _, parts = words.partition(": ")
    if opening in ABOUT_QUESTIONS:
        return Flag(ABOUT_QUESTIONS[opening], parts=parts.split(", "))
    return Flag(Kind.WORDED, words=words)


def _published_rows(folder: Path) -> dict[str, dict[str, str]]:
    """The rows of grades.csv, by the id of each student's record."""
    pages = ((re.fullmatch(r"feedback/(.+)\.html", row.get("feedback") or ""), row) for row in _grades(folder))
    return {found[1]: row for found, row in pages if found}


def earlier_scheme(folder: Path, facts: dict[str, Any]) -> Scheme | None:
    """Format 1 has no scheme.json, and only the course's source says how it was marked."""
    if facts["format"] > 1:
        return None
    lab = facts["lab"]
    source = (folder / "course" / "source" / lab / f"{lab}.ipynb").read_text(encoding="utf-8")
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
