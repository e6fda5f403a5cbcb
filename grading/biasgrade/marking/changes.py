"""changes.csv: every change of a mark, with its cause. The marks are compared with those that were last logged."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from biasgrade.folder.files import csv_text
from biasgrade.folder.flags import number
from biasgrade.folder.migrations import published_rows
from biasgrade.folder.record import WHOLE_LAB
from biasgrade.folder.standings import LabStanding, Standing
from biasgrade.folder.workspace import Workspace
from biaslab.files.spreadsheet import as_text
from biaslab.files.whole import write_whole

HEADINGS = ["time", "student", "part", "old", "new", "cause"]
LATE, OTHER = "late_penalty", "adjustment"
GRADER, MARKER, WITHHELD = "grader", "marker", "withheld"


class Mark(NamedTuple):
    value: str = ""
    source: str = ""  # GRADER, MARKER or WITHHELD
    whose: str = ""  # the id of the student whose hand-in it is for
    content: str = ""  # and that hand-in's digest


def log_changes(workspace: Workspace, standings: list[Standing], adjusted: bool = True) -> None:
    """The first automatic score of a hand-in is no change."""
    logged, rows = _last_logged(workspace, standings), []
    time = datetime.now().astimezone().isoformat(sep=" ", timespec="seconds")
    for standing in standings:
        marks = logged.setdefault(standing.record.id, {})
        changes = [change for lab in standing.labs for change in _lab_changes(lab, marks)]
        if adjusted:
            changes += _adjustment_changes(standing, marks)
        for part, new, cause in changes:
            old = marks.get(part, Mark())
            if old.value != new.value and cause:
                rows.append([time, as_text(standing.record.student), part, old.value, new.value, as_text(cause)])
            marks[part] = new
    file = workspace.folder / "changes.csv"
    if rows or not file.exists():
        before = file.read_bytes() if file.exists() else b""
        before = before or csv_text([HEADINGS]).encode("utf-8-sig")
        ending = b"" if before.endswith(b"\n") else b"\r\n"
        write_whole(file, before + ending + csv_text(rows).encode("utf-8", "replace"))
    write_whole(workspace.folder / "records" / "logged.json", json.dumps(logged))


def _lab_changes(lab: LabStanding, marks: dict[str, Mark]) -> Iterator[tuple[str, Mark, str]]:
    record = lab.record
    if record.status.pending:
        return
    scores = dict.fromkeys(lab.scheme.parts) | lab.scores | {WHOLE_LAB: lab.by_hand.get(WHOLE_LAB)}
    is_first = not any(marks.get(lab.prefix + name, Mark()).value for name in scores)
    for name, score in scores.items():
        new = Mark(number(score), _source(lab, name), record.id, record.content)
        old = marks.get(lab.prefix + name, Mark())
        is_first_score = is_first and new.source != MARKER and old.content in ("", new.content)
        yield lab.prefix + name, new, "" if is_first_score or old.value == new.value else _cause(lab, name, old, new)


def _source(lab: LabStanding, name: str) -> str:
    automatic = lab.record.exercises[name]["score"] if name in lab.record.exercises else 0
    if name in lab.by_hand or lab.scores.get(name) not in (None, automatic):  # the latter is extra credit
        return MARKER
    return WITHHELD if name in lab.withheld else GRADER


def _cause(lab: LabStanding, name: str, old: Mark, new: Mark) -> str:
    if old.whose not in ("", new.whose):
        return f"groups: {lab.record.student}'s hand-in now counts"
    if old.content not in ("", new.content):
        if name not in lab.record.ended_overrules:
            return "new hand-in"
        comment = lab.record.ended_overrules[name]
        return "new hand-in, which ends the marker's overrule" + (f" ({comment})" if comment else "")
    if given := lab.sheet_mark(name):
        return f"sheet {given['sheet']}" + (f", marked by {given['marker']}" if given["marker"] else "")
    if MARKER in (old.source, new.source) and lab.graded:
        return "formgrader"
    if WITHHELD in (old.source, new.source):
        return "a shared STUDENT" if new.source == WITHHELD else "the STUDENT is no longer shared"
    return "regrade"


def _adjustment_changes(standing: Standing, marks: dict[str, Mark]) -> Iterator[tuple[str, Mark, str]]:
    for part in (LATE, OTHER):
        own = [one for one in standing.adjustments if one.is_lateness == (part == LATE)]
        if own or part in marks:
            points = sum(one.points for one in own)
            reasons = "; ".join(one.reason for one in own if one.reason) if own else "taken out"
            yield part, Mark(number(points) if own else ""), f"adjustments.csv: {reasons}".removesuffix(": ")


def _last_logged(workspace: Workspace, standings: list[Standing]) -> dict[str, dict[str, Mark]]:
    with suppress(FileNotFoundError, ValueError):
        stored = json.loads((workspace.folder / "records" / "logged.json").read_bytes())
        return {own: {part: Mark(*mark) for part, mark in marks.items()} for own, marks in stored.items()}
    # A folder of format 1 has none, but grades.csv shows the marks as they last stood.
    rows, logged = published_rows(workspace.folder), dict[str, dict[str, Mark]]()
    for standing in standings:
        row, marks = rows.get(standing.record.id, {}), logged.setdefault(standing.record.id, {})
        for lab in standing.labs:
            marks |= {lab.prefix + name: Mark(row.get(lab.prefix + name) or "") for name in lab.scheme.parts}
            marks[lab.prefix + WHOLE_LAB] = Mark(number(lab.by_hand.get(WHOLE_LAB)))
    return logged
