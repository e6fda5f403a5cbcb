"""Late work, and points given or taken for any other reason: adjustments.csv."""

from collections import defaultdict
from dataclasses import dataclass
from math import isnan

from biasgrade.folder.flags import Flag, Kind, number
from biasgrade.folder.standings import Adjustment, Standing
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.own_tables import STUDENT_HEADINGS, Directory, number_in, rows_of
from biaslab.errors import LabError
from biaslab.notebook.own import plain_id

COLUMNS = {"student": STUDENT_HEADINGS, "days_late": [], "days_excused": [], "points": [], "reason": []}
MOST_DAYS = 366


@dataclass(frozen=True)
class Row:
    days_late: float
    days_excused: float
    points: float
    reason: str


def set_late_penalty(workspace: Workspace, percent: float | None) -> None:
    """The folder remembers it. None leaves it as it is."""
    if percent is None:
        return
    if not 0 <= percent <= 100:
        raise LabError(f"--late-penalty is the percentage that a day costs. Give 0 to 100, and not {percent:g}.")
    workspace.remember(late_penalty=percent)


def adjust(standings: list[Standing], workspace: Workspace) -> None:
    rows, percent = _read_rows(standings, workspace), workspace.facts.get("late_penalty")
    for standing in standings:
        own = rows[standing.record.id]
        late, excused = sum(row.days_late for row in own), sum(row.days_excused for row in own)
        if late > excused and percent is None:
            standing.own_findings.append(Flag(Kind.NO_PENALTY_SET))
        if late:
            reasons = [row.reason for row in own if row.reason and not row.points]
            standing.adjustments.append(_lateness(late, excused, percent or 0, workspace.points, reasons))
        standing.adjustments += [Adjustment(False, row.points, row.reason) for row in own if row.points]

    points = {one.record.id: sum(adjustment.points for adjustment in one.adjustments) for one in standings}
    for standing in standings:
        if any(points[partner.id] != points[standing.record.id] for partner in standing.partners):
            standing.own_findings.append(Flag(Kind.PARTNERS_ADJUSTED_APART))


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


def _read_rows(standings: list[Standing], workspace: Workspace) -> dict[str, list[Row]]:
    """By the student's id. A row that names a group counts for each of its members."""
    directory, groups = Directory(standing.record for standing in standings), defaultdict(list)
    for standing in standings:
        if standing.group:
            groups[plain_id(standing.group)].append(standing.record)
    rows: dict[str, list[Row]] = defaultdict(list)
    for where, cells in rows_of(workspace.folder, "adjustments", COLUMNS, optional=list(COLUMNS)[1:]):
        row = _row(where, cells, workspace.points)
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


def _row(where: str, cells: dict[str, str], most: float) -> Row:
    ranges = {"days_late": (0, MOST_DAYS), "days_excused": (0, MOST_DAYS), "points": (-most, most)}
    numbers = {}
    for column, (low, high) in ranges.items():
        numbers[column] = number_in(cells[column] or "0")
        if isnan(numbers[column]) or not low <= numbers[column] <= high:
            raise LabError(f"{where} has {cells[column]!r} as its {column}. Make it a number from {low:g} to {high:g}.")
    return Row(**numbers, reason=cells["reason"])
