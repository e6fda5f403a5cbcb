"""Late work, and points given or taken for any other reason: adjustments.csv."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from biasgrade.folder.flags import Flag, Kind, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Adjustment, Grade
from biasgrade.folder.marks import ADJUSTMENT, LATE_PENALTY, Gives, Marks, Row
from biasgrade.marking.own_tables import STUDENT_HEADINGS, Directory, rows_of
from biaslab.errors import LabError
from biaslab.files.numbers import parse_number
from biaslab.notebook.own import plain_id

COLUMNS = {"student": STUDENT_HEADINGS, "days_late": [], "days_excused": [], "points": [], "reason": []}
MOST_DAYS = 366


@dataclass(frozen=True)
class Line:
    days_late: float
    days_excused: float
    points: float
    reason: str


def set_late_penalty(folder: Folder, percent: float | None) -> None:
    """The folder remembers it. None leaves it as it is."""
    if percent is None:
        return
    if not 0 <= percent <= 100:
        raise LabError(f"--late-penalty is the percentage that a day costs. Give 0 to 100, and not {percent:g}.")
    folder.remember(late_penalty=percent)


def adjust(grades: list[Grade], folder: Folder) -> None:
    rows, percent = _read_rows(grades, folder), folder.facts.get("late_penalty")
    for grade in grades:
        own = rows[grade.record.id]
        late, excused = sum(row.days_late for row in own), sum(row.days_excused for row in own)
        if late > excused and percent is None:
            grade.own_flags.append(Flag(Kind.NO_PENALTY_SET))
        if late:
            reasons = [row.reason for row in own if row.reason and not row.points]
            grade.adjustments.append(_lateness(late, excused, percent or 0, folder.points, reasons))
        grade.adjustments += [Adjustment(False, row.points, row.reason) for row in own if row.points]

    points = {one.record.id: one.adjusted_by for one in grades}
    for grade in grades:
        if any(points[partner.id] != points[grade.record.id] for partner in grade.partners):
            grade.own_flags.append(Flag(Kind.PARTNERS_ADJUSTED_APART))
        if (total := grade.total or 0) > folder.points:
            grade.own_flags.append(Flag(Kind.ABOVE_FULL_POINTS, total=total, points=folder.points))
    folder.marks.add(row for grade in grades for row in _changed(grade, folder.marks))


def _changed(grade: Grade, marks: Marks) -> Iterator[Row]:
    for part in (LATE_PENALTY, ADJUSTMENT):
        own = [one for one in grade.adjustments if one.is_lateness == (part == LATE_PENALTY)]
        points = round(sum(one.points for one in own), 2) if own else None
        last = marks.last(grade.record.id, part=part)
        if points != (last.points if last else None):
            reasons = "; ".join(one.reason for one in own if one.reason) if own else "taken out"
            yield Row(Gives.ADJUSTMENT, grade.record.id, part=part, points=points, text=reasons)


def _lateness(late: float, excused: float, percent: float, most: float, reasons: list[str]) -> Adjustment:
    words = f"{number(late)} {'day' if late == 1 else 'days'} late"
    if excused:
        words += f", {number(min(excused, late))} excused"
    charged = max(late - excused, 0)
    if charged and percent:
        words += f", at {number(percent)}% of {number(most)} points a day"
    if reasons:
        words += f" ({'; '.join(reasons)})"
    return Adjustment(True, 0 - round(min(charged * percent, 100) * most / 100, 2), words)


def _read_rows(grades: list[Grade], folder: Folder) -> dict[str, list[Line]]:
    """By the student's id. A row that names a group counts for each of its members."""
    directory, groups = Directory(grade.record for grade in grades), defaultdict(list)
    for grade in grades:
        if grade.group:
            groups[plain_id(grade.group)].append(grade.record)
    rows: dict[str, list[Line]] = defaultdict(list)
    for where, cells in rows_of(folder.path, "adjustments", COLUMNS, optional=list(COLUMNS)[1:]):
        row = _row(where, cells, folder.points)
        record, members = directory.find(cells["student"], where), groups.get(plain_id(cells["student"]), [])
        if record and members and record not in members:
            raise LabError(f"{where} names {cells['student']}, which is a student and a group. Rename the group.")
        if record and not members:
            members = [record]
        if not members:
            raise LabError(
                f"{where} names {cells['student'] or 'nobody'}, who has no hand-in here. Write the name as grades.csv "
                "has it, or take the row out until their work is graded."
            )
        for student in members:
            if row in rows[student.id] or (row.days_late and any(one.days_late for one in rows[student.id])):
                raise LabError(f"{where} repeats {student.student}'s days late or points, which would count twice.")
            rows[student.id].append(row)
    return rows


def _row(where: str, cells: dict[str, str], most: float) -> Line:
    ranges = {"days_late": (0, MOST_DAYS), "days_excused": (0, MOST_DAYS), "points": (-most, most)}
    split = re.match(r"[^\d,]*\d+,\d+\b", f"{cells['points']},{cells['reason']}")
    if split and "," not in cells["points"]:  # a decimal comma may have been taken for the end of the cell
        raise LabError(
            f"{where} has {cells['points']} as its points, and {cells['reason']} as its reason. If you mean "
            f"{split[0]}, write {split[0].replace(',', '.')}. If not, begin the reason with a word."
        )
    if not cells["points"] and re.fullmatch(r"\W?[\d.,]+", cells["reason"]):
        raise LabError(f"{where} has {cells['reason']} as its reason, and no points. Is there a comma too many?")
    numbers = {}
    for column, (low, high) in ranges.items():
        numbers[column] = parse_number(cells[column] or "0", thousands=False)
        if not low <= numbers[column] <= high:
            raise LabError(f"{where} has {cells[column]!r} as its {column}. Make it a number from {low:g} to {high:g}.")
    return Line(**numbers, reason=cells["reason"])
