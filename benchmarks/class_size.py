"""What the commands on a graded folder cost for a class of 300, and for one of 3,000.

python benchmarks/class_size.py [SMALL LARGE]

One simulated hand-in is graded, and its result is copied to the whole class. Python's start is not counted.
"""

import contextlib
import io
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from biasgrade.commands.export import export
from biasgrade.commands.grade import grade
from biasgrade.commands.sheets import WIDTHS, merge_sheets, write_sheets
from biasgrade.commands.simulated import own_work
from biasgrade.folder import gradebook
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import find_lab
from biasgrade.lab.notebooks import as_text
from biasgrade.reporting.publish import publish
from biaslab.files import spreadsheet

LAB = find_lab("1")


def graded_class(folder: Path, students: int) -> Workspace:
    names = [f"s{number}" for number in range(students)]
    (folder / "in").mkdir()
    (folder / "in/s0.ipynb").write_text(as_text(own_work(LAB, "s0")), encoding="utf-8")
    workspace = grade([LAB.name], folder / "in", folder / "out", simulated=True)
    (first,) = workspace.records()
    submitted = workspace.notebook("submitted", first)
    scores = {name: mark["score"] for name, mark in first.exercises.items()}
    with workspace.gradebook() as book:
        for name in names[1:]:
            answers = dict.fromkeys(first.answers, f"The simulated answer of {name}.")
            record = replace(first, id=name, student=name, name_used=name, answers=answers)
            workspace.save(record)
            gradebook.save_auto_scores(book, workspace.scheme, name, scores)
            shutil.copy(folder / "in/s0.ipynb", folder / "in" / f"{name}.ipynb")
            shutil.copytree(submitted.parent, workspace.notebook("submitted", record).parent)
    rows = "".join(f"{name},{number + 1},{name},\n" for number, name in enumerate(names))
    (folder / "roster.csv").write_text(f"Student,ID,SIS Login ID,Lab 1 (1)\n{rows}", encoding="utf-8")
    return workspace


def seconds(command: Callable[[], object]) -> float:
    started = time.perf_counter()
    command()
    return time.perf_counter() - started


def costs(students: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary, contextlib.redirect_stdout(io.StringIO()):
        folder = Path(temporary)
        workspace = graded_class(folder, students)
        found = {"refresh": seconds(lambda: publish(workspace))}
        found["sheets"] = seconds(lambda: write_sheets(workspace, folder / "sheets"))
        for sheet in (folder / "sheets").iterdir():
            table = spreadsheet.read_table(sheet, list(WIDTHS)).assign(mark="1", comment="A simulated mark.")
            spreadsheet.write_table(sheet, ["Simulated marks"], WIDTHS, table.to_numpy().tolist())
        found["merge"] = seconds(lambda: merge_sheets(workspace, [folder / "sheets"]))
        found["export"] = seconds(lambda: export(workspace, "canvas", folder / "roster.csv", folder / "upload.csv"))
        found["grade, with no change"] = seconds(
            lambda: grade([LAB.name], folder / "in", folder / "out", simulated=True)
        )
    return found


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [300, 3000]
    small, large = map(costs, sizes)
    print(f"{'seconds':22}{sizes[0]:8}{sizes[1]:8}   ratio")
    for name in small:
        print(f"{name:22}{small[name]:8.2f}{large[name]:8.2f}{large[name] / small[name]:8.1f}")
