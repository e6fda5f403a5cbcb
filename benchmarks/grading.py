"""Grade simulated hand-ins of lab 1 with `biasgrade grade` and with stock `nbgrader autograde`, in one run. Linux.

python benchmarks/grading.py [--students 300] [--stock 4] [--without-audit]

Stock nbgrader grades a few of them in the plain course of the same release: as it ships, in one process, and then as
many again, with one process started on each core.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from biasgrade.lab.course import COURSE_ID
from biasgrade.lab.master import find_lab
from biaslab.notebook.sealed import SEEN_TYPE

LAB = find_lab("1")
CORES = len(os.sched_getaffinity(0))
WORDS = 60  # in a written answer
# Each student makes each mistake with a chance of one in ten.
MISTAKES = {
    "name_tag": ('entity["start"] == start', 'entity["start"] >= start'),
    "type1_error": ('("B-PER", "I-PER")', '("B-PER",)'),
    "type2_error": (', "O")', ")"),
    "type3_error": ("weights=counts", "weights=None"),
    "errors_by_year": ("rows[weight]", 'rows["births"]'),
    "plot_errors": ("ax.legend()", ""),
}
Scores = dict[str, list[float]]


def run(folder: Path, *command: str) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr.decode())


def write_class(root: Path, students: int) -> None:
    """The released notebook, with the solution's code and figures. No two are the same."""
    rng, solved = random.Random(0), {cell.id: cell for cell in nbformat.read(LAB.path.with_suffix(".ipynb"), 4).cells}
    notebook = nbformat.read(root / "course/release" / LAB.name / f"{LAB.name}.ipynb", 4)
    for number in range(students):
        wrong = [name for name in MISTAKES if rng.random() < 0.1]
        for cell in notebook.cells:
            name = cell.id.removesuffix("-code")
            if cell.id in LAB.questions:
                cell.source = f"Simulated: {' '.join(rng.choices(LAB.questions[cell.id].answer.split(), k=WORDS))}"
            elif name != cell.id:
                right = f"# student {number}\n{solved[cell.id].source}"
                cell.source = right.replace(*MISTAKES[name]) if name in wrong else right
            elif cell.cell_type == "code" and "STUDENT = " in cell.source:
                cell.source = f'STUDENT = "s{number:03}"'
            elif cell.cell_type == "code" and cell.id in wrong:  # its check
                cell.outputs = [nbformat.v4.new_output("stream", text=f"{cell.id}: not yet.\n")]
            elif cell.cell_type == "code" and cell.id in solved:
                cell.outputs = [one for one in solved[cell.id].outputs if SEEN_TYPE not in one.get("data", {})]
        (folder := root / "course/submitted" / f"s{number:03}" / LAB.name).mkdir(parents=True)
        (folder / f"{LAB.name}.ipynb").write_text(nbformat.v4.writes(notebook), encoding="utf-8")


def ours(root: Path) -> Scores:
    run(root, "biasgrade.cli", "grade", "course/submitted", "--out", "graded")
    with (root / "graded/grades.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: [float(row[name]) for name in MISTAKES] for row in csv.DictReader(file)}


def stock(root: Path, students: list[str], processes: int) -> Scores:
    def autograde(share: list[str]) -> None:
        pattern = f"s00[{''.join(one[-1] for one in share)}]"
        run(root / "course", "nbgrader", "autograde", LAB.name, "--student", pattern)

    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(autograde, [students[start::processes] for start in range(processes)]))
    with Gradebook(f"sqlite:///{root}/course/gradebook.db", COURSE_ID) as book:
        return {one: [book.find_grade(name, LAB.name, LAB.name, one).score for name in MISTAKES] for one in students}


def compare(root: Path, students: int, for_stock: int, with_audit: bool) -> None:
    if not with_audit:
        (root / "assignment.toml").write_text('[lab1]\nleave_out = ["audit", "sealed_audit"]\n', encoding="utf-8")
    run(root, "biasgrade.cli", "release", "1", "--out", "release.zip")
    run(root, "biasgrade.cli", "course", "course")
    run(root / "course", "nbgrader", "generate_assignment", LAB.name)
    write_class(root, students)
    started = time.perf_counter()
    our_scores = ours(root)
    seconds = time.perf_counter() - started
    print(f"biasgrade grade: {students} hand-ins in {seconds:.0f} s, {students / seconds:.2f} a second.")
    names, processes = list(our_scores), min(CORES, for_stock)
    runs = {
        "as it ships, in one process": (names[:for_stock], 1),
        f"in {processes} processes, one on each core": (names[for_stock : 2 * for_stock], processes),
    }
    for how, (few, count) in runs.items():
        started = time.perf_counter()
        stock_scores = stock(root, few, count)
        taken = time.perf_counter() - started
        agree = sum(our_scores[student] == scores for student, scores in stock_scores.items())
        print(f"nbgrader autograde, {how}: {len(few)} in {taken:.0f} s, {len(few) / taken:.3f} a second.")
        ratio = (students / seconds) / (len(few) / taken)
        print(f"  biasgrade grades {ratio:.0f} times as many. The scores agree for {agree} of {len(few)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--stock", type=int, default=4, choices=range(1, 6))
    parser.add_argument("--without-audit", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        compare(Path(temporary), options.students, options.stock, not options.without_audit)
