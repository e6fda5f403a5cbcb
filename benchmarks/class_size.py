"""What the commands on a graded folder cost for a class of 300, and for one of 3,000.

python benchmarks/class_size.py [SMALL LARGE]

One simulated hand-in is graded, and its result is copied to the whole class. Python's start is not counted.
"""

import contextlib
import io
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from biasgrade.commands.export import export
from biasgrade.commands.grade import grade
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.commands.simulated import own_work
from biasgrade.folder.graded import Folder
from biasgrade.lab.master import find_lab
from biasgrade.lab.notebooks import as_text
from biasgrade.marking.blank_sheets import WIDTHS
from biasgrade.receiving.intake import open_download
from biasgrade.receiving.take_in import take_in
from biasgrade.reporting.publish import publish
from biaslab.files import spreadsheet

LAB = find_lab("1")


def graded_class(root: Path, students: int) -> Folder:
    names = [f"s{number}" for number in range(students)]
    (root / "in").mkdir()
    (root / "in/s0.ipynb").write_text(as_text(own_work(LAB, "s0")), encoding="utf-8")
    folder = grade([LAB.name], root / "in", root / "out", simulated=True)
    (scheme,) = folder.schemes
    (first,) = folder.records(scheme)
    for name in names[1:]:
        (root / "in" / f"{name}.ipynb").hardlink_to(root / "in/s0.ipynb")
    with folder.writing(), open_download(root / "in") as download:
        take_in(folder, download)
        for record in folder.records(scheme)[1:]:
            answers = dict.fromkeys(first.answers, f"The simulated answer of {record.id}.")
            own = replace(first, id=record.id, student=record.id, name_used=record.id, files=record.files)
            folder.save(scheme, replace(own, answers=answers))
            for_marker = folder.notebook("autograded", scheme, record)
            for_marker.parent.mkdir(parents=True)
            for_marker.hardlink_to(folder.notebook("autograded", scheme, first))
    rows = "".join(f"{name},{number + 1},{name},\n" for number, name in enumerate(names))
    (root / "roster.csv").write_text(f"Student,ID,SIS Login ID,Lab 1 (1)\n{rows}", encoding="utf-8")
    return folder


def seconds(command: Callable[[], object]) -> float:
    started = time.perf_counter()
    command()
    return time.perf_counter() - started


def costs(students: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary, contextlib.redirect_stdout(io.StringIO()):
        root = Path(temporary)
        folder = graded_class(root, students)
        found = {"refresh": seconds(lambda: publish(folder))}
        found["sheets"] = seconds(lambda: write_sheets(folder, root / "sheets"))
        for sheet in (root / "sheets").iterdir():
            table = spreadsheet.read_table(sheet, list(WIDTHS)).assign(mark="1", comment="A simulated mark.")
            spreadsheet.write_table(sheet, ["Simulated marks"], WIDTHS, table.to_numpy().tolist())
        found["merge"] = seconds(lambda: merge_sheets(folder, [root / "sheets"]))
        found["export"] = seconds(lambda: export(folder, "canvas", root / "roster.csv", root / "upload.csv"))
        found["grade, with no change"] = seconds(lambda: grade([LAB.name], root / "in", root / "out", simulated=True))
    return found


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [300, 3000]
    small, large = map(costs, sizes)
    print(f"{'seconds':22}{sizes[0]:8}{sizes[1]:8}   ratio")
    for name in small:
        print(f"{name:22}{small[name]:8.2f}{large[name]:8.2f}{large[name] / small[name]:8.1f}")
