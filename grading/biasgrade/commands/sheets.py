"""The commands for marking in spreadsheets: one sheet a question goes out to the markers, and comes back merged."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from biasgrade.folder.files import safe_id
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.blank_sheets import WIDTHS, Sheet, blank_sheets, report_copies
from biasgrade.marking.changes import log_changes
from biasgrade.marking.filled_sheets import read_entries
from biasgrade.marking.merging import take_marks
from biasgrade.marking.results import hand_ins, results
from biasgrade.reporting.publish import publish, summary
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.files.whole import write_whole

__all__ = ["WIDTHS", "merge_sheets", "write_sheets"]


def write_sheets(workspace: Workspace, folder: Path, markers: Sequence[str] = ()) -> list[Path]:
    """A workbook for each question, and one for the hand-ins that have to be marked whole. All, or none."""
    if len({marker.casefold() for marker in markers}) < len(markers):
        raise LabError("--markers has one name twice. Give each marker a name of their own.")
    with workspace.writing():
        standings, authors = results(workspace, adjusted=False), defaultdict(list)
        for standing in standings:
            for lab in standing.labs:
                authors[lab.record.id].append(standing.record)
        blank, reports, made = dict[str, Sheet](), dict[str, str](), time.time_ns() // 10**6
        for counted in hand_ins(standings):
            blank |= blank_sheets(counted, authors, made)
            reports |= {copy: report for one in counted for report, copy in report_copies(one.record).items()}
        sheets = _shared_out(blank, folder, markers)
        if taken := [
            file
            for name in blank
            for file in [folder / f"{name}.xlsx", *folder.glob(f"*/{name}.xlsx")]
            if file.exists()
        ]:
            raise LabError(
                f"{taken[0]} exists, and may hold marks. Merge it and move it away, or give another --out folder."
            )
        try:
            for file, sheet in sheets.items():
                rows = [[row.get(column, "") for column in sheet.widths] for row in sheet.rows]
                spreadsheet.write_table(file, sheet.title, sheet.widths, rows, sheet.hints)
            for copy, report in reports.items():
                if (workspace.folder / report).is_file():
                    write_whole(folder / copy, (workspace.folder / report).read_bytes())
        except BaseException:
            for file in sheets:
                file.unlink(missing_ok=True)  # or they would stand in the way of the next try
            raise
    return list(sheets)


def merge_sheets(workspace: Workspace, paths: list[Path], replace: bool = False) -> list[str]:
    """Put the sheets' marks into the gradebook: all or, if any is at fault, none. Return what to tell the user."""
    with workspace.writing():
        entries = read_entries(workspace, paths)
        log_changes(workspace, results(workspace))  # so that formgrader's are not taken for the sheets'
        return [*take_marks(workspace, entries, replace), summary(publish(workspace))]


def _shared_out(blank: dict[str, Sheet], folder: Path, markers: Sequence[str]) -> dict[Path, Sheet]:
    """Each marker gets a random share of every question, so that their means can be compared."""
    if not markers:
        return {folder / f"{name}.xlsx": sheet for name, sheet in blank.items()}
    sheets, turns = dict[Path, Sheet](), cycle(markers)
    for name, sheet in blank.items():
        for row, marker in zip(sheet.rows, turns, strict=False):
            own = sheets.setdefault(folder / safe_id(marker, {"reports"}) / f"{name}.xlsx", replace(sheet, rows=[]))
            own.rows.append(row | {"marker": marker})
    return sheets
