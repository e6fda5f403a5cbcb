"""The commands for marking in spreadsheets: one sheet a question goes out to the markers, and comes back merged."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from biasgrade.folder.files import safe_id
from biasgrade.folder.graded import Folder
from biasgrade.marking.blank_sheets import Sheet, blank_sheets, report_copies
from biasgrade.marking.filled_sheets import read_entries
from biasgrade.marking.merging import take_marks
from biasgrade.marking.results import hand_ins, results
from biasgrade.reporting.publish import publish
from biasgrade.reporting.report import summary
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.files.whole import write_whole


def write_sheets(folder: Folder, out: Path, markers: Sequence[str] = ()) -> list[Path]:
    """A workbook for each question, and one for the hand-ins that have to be marked whole. All, or none."""
    if len({marker.casefold() for marker in markers}) < len(markers):
        raise LabError("--markers has one name twice. Give each marker a name of their own.")
    with folder.writing():
        grades, authors = results(folder, adjusted=False), defaultdict(list)
        for grade in grades:
            for lab in grade.labs:
                authors[lab.record.id].append(grade.record)
        blank, reports, made = dict[str, Sheet](), dict[str, str](), time.time_ns() // 10**6
        for counted in hand_ins(grades):
            blank |= blank_sheets(counted, authors, made)
            reports |= {copy: report for one in counted for report, copy in report_copies(one.record).items()}
        sheets = _shared_out(blank, out, markers)
        if taken := [
            file for name in blank for file in [out / f"{name}.xlsx", *out.glob(f"*/{name}.xlsx")] if file.exists()
        ]:
            raise LabError(
                f"{taken[0]} exists, and may hold marks. Merge it and move it away, or give another --out folder."
            )
        try:
            for file, sheet in sheets.items():
                rows = [[row.get(column, "") for column in sheet.widths] for row in sheet.rows]
                spreadsheet.write_table(file, sheet.title, sheet.widths, rows, sheet.hints)
            for copy, report in reports.items():
                if (folder.path / report).is_file():
                    write_whole(out / copy, (folder.path / report).read_bytes())
        except BaseException:
            for file in sheets:
                file.unlink(missing_ok=True)  # or they would stand in the way of the next try
            raise
    return list(sheets)


def merge_sheets(folder: Folder, paths: list[Path], replace: bool = False) -> list[str]:
    """Put the sheets' marks into the table: all or, if any is at fault, none. Return what to tell the user."""
    with folder.writing():
        grades = results(folder)  # so that formgrader's marks stand before the sheets' are weighed against them
        entries = read_entries(folder, paths, grades)
        return [*take_marks(folder, entries, replace), summary(publish(folder))]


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
