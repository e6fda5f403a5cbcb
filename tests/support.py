"""Notebooks as students hand them in, and the commands as users run them."""

import csv
import io
import json
import os
import re
import shutil
import sys
import zipfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nbformat
import openpyxl
from bs4 import BeautifulSoup
from filelock import FileLock
from forked import run_module
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader.api import Gradebook

from biasgrade.commands import grade as grade_command
from biasgrade.folder.files import digest
from biasgrade.lab.course import COURSE_ID
from biasgrade.lab.master import find_lab, marked, read_master
from biasgrade.lab.release import open_release
from biasgrade.lab.rubric import for_the_marker
from biasgrade.marking.blank_sheets import WIDTHS
from biasgrade.publishing.students_half import ROOT_FILES
from biaslab.files import spreadsheet
from biaslab.notebook.sealed import SEEN_TYPE, case_number

KIT = Path(__file__).parents[1]
LAB1, LAB2 = find_lab("1"), find_lab("2")
# The grader is tested on the two labs in small_kit/, so that its tests do not change with the course.
SMALL, SEALED = "01_small", "02_sealed"
SMALL_RUBRICS = marked(read_master(KIT / f"tests/small_kit/solutions/{SMALL}.py"), "rubric")  # with no need to build it
WRONG = "def type2_error(tags, counts=None):\n    return 0.5"


def unpack_released(commit, folder):
    shutil.unpack_archive(KIT / f"tests/released/{commit}.tar.xz", folder)
    return folder


def small_kit(folder):
    """The options that make `command` run a copy of the kit's code, with the small labs and no others."""
    ignore = shutil.ignore_patterns("__pycache__", "0[1-9]_*.py")
    for name in ("helpers", "grading/biasgrade"):
        shutil.copytree(KIT / name, folder / name, ignore=ignore)
    shutil.copytree(KIT / "solutions", folder / "solutions", ignore=shutil.ignore_patterns("0[1-9]_*"))
    shutil.copytree(KIT / "tests/small_kit", folder, dirs_exist_ok=True)
    write_files(folder, {"data/README.md": "", "notebooks/.keep": "", ".gitignore": (KIT / ".gitignore").read_bytes()})
    return _with_root_files(folder)


def made_once(name, make):
    """For a run of the tests, by whichever worker needs it first."""
    folder = Path(os.environ["FOR_ALL_WORKERS"], name)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            make(folder)
    return folder


def built_small_kit():
    return made_once("small kit", lambda folder: command("biasgrade.cli", "build", **small_kit(folder)))


@cache
def small_release():
    def release(folder):
        write_files(folder, {"releases/secret.txt": "0" * 64})
        command("biasgrade.cli", "release", "--out", "bias-lab.zip", **options_for(built_small_kit()) | {"cwd": folder})

    return open_release(next(made_once("instructor", release).glob("releases/*.release")))


def small_scheme(lab=SMALL):
    return small_release().schemes_of([lab])[0]


def grade(submissions, out, labs=(SMALL,), **options):
    return grade_command.grade(labs, submissions, out, **{"release": small_release().file} | options)


def grade_public(labs, submissions, out, **options):
    """The course's own labs, with no release."""
    return grade_command.grade([lab.name for lab in labs], submissions, out, **options)


def blank(lab=SMALL, release=None):
    return (release or small_release()).files[f"notebooks/{lab}.ipynb"].decode("utf-8")


def audited(student, release=None, lab=SEALED):
    """A right hand-in, with the truth of this student's sealed case as its finding."""
    hand_in, (scheme,) = HandIn(lab, release=release), (release or small_release()).schemes_of([lab])
    number = case_number(student, lab, len(scheme.key.truths))
    truth = scheme.key.truths[number]
    finding = {"biased": truth.biased, **{field: right[0] for field, right in truth.choices.items()}}
    finding |= {field: sum(ends) / 2 for field, ends in truth.ranges.items()}
    if truth.supported:
        finding = truth.supported[0]
    (cell,) = [cell for cell in hand_in.cells if 'STUDENT = ""' in cell.source and cell.cell_type == "code"]
    cell.source = f"STUDENT = {student!r}"
    cell.outputs = [new_output("display_data", {SEEN_TYPE: {"format": 1, "deal": scheme.key.deal, "case": number}})]
    return hand_in.set("sealed_audit-code", f"FINDING = {finding!r}")


class HandIn:
    """A solved notebook with the student's own written answers and no outputs, which a test then spoils."""

    def __init__(self, lab=SMALL, text=None, release=None):
        self.notebook = nbformat.reads(text or blank(lab, release), 4)
        if text:
            return
        (scheme,) = (release or small_release()).schemes_of([lab])
        solved = iter(scheme.solved)
        for cell in self.cells:
            if cell.id in scheme.questions:
                cell.source = f"My own view of {cell.id}."
            elif cell.id.endswith("-code"):
                cell.source = next(solved)
                cell.execution_count = 1

    @property
    def cells(self):
        return self.notebook.cells

    def index(self, cell_id):
        return [cell.id for cell in self.cells].index(cell_id)

    def cell(self, cell_id):
        return self.cells[self.index(cell_id)]

    def set(self, cell_id, source):
        self.cell(cell_id).source = source
        return self

    def prepend(self, cell_id, source):
        return self.set(cell_id, f"{source}\n{self.cell(cell_id).source}")

    def after(self, cell_id, source, markdown=False):
        self.cells.insert(self.index(cell_id) + 1, (new_markdown_cell if markdown else new_code_cell)(source))
        return self

    def delete(self, *cell_ids):
        self.cells[:] = [cell for cell in self.cells if cell.id not in cell_ids]
        return self

    def without_metadata(self):
        self.notebook.metadata = {}
        for number, cell in enumerate(self.cells):
            cell.metadata, cell.id = {}, f"x{number}"
        return self

    @property
    def text(self):
        return json.dumps(self.notebook)


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.text if isinstance(content, HandIn) else content
        path.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
    return folder


def zipped(files):
    with zipfile.ZipFile(raw := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return raw.getvalue()


def only_if(trespass):
    """A student whose type2_error is right only if `trespass` works, so that the score tells."""
    hand_in = HandIn().after("type2_error-code", "right = type2_error\n" + WRONG)
    return hand_in.after("type3_error-code", f"if {trespass}:\n    type2_error = right")


def copy_of_kit(folder):
    """The options that make `command` run a copy of the whole kit, which a test may then change."""
    for name in ("helpers", "grading", "data", "notebooks", "solutions"):
        shutil.copytree(KIT / name, folder / name)
    return _with_root_files(folder)


def _with_root_files(folder):
    for name in ("pyproject.toml", *ROOT_FILES):
        shutil.copy(KIT / name, folder)
    return options_for(folder)


def options_for(folder):
    path = os.pathsep.join([str(folder / "helpers"), str(folder / "grading")])
    return {"cwd": folder, "env": {**os.environ, "PYTHONPATH": path}}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def read_sheet(sheet):
    """Every column of a marking sheet, as a marker sees it."""
    rows = [[cell or "" for cell in row] for row in openpyxl.load_workbook(sheet).active.values]
    start = next(at for at, row in enumerate(rows) if "row id" in row)
    return [dict(zip(rows[start], row, strict=True)) for row in rows[start + 1 :]]


def fill(sheet, marks, out=None):
    """`marks` has, by student, a mark, or the points of each rubric line. Only the row id tells who is who."""
    rows, by_key = read_sheet(sheet), {digest(student)[:8]: mark for student, mark in marks.items()}
    for row in rows:
        mark = by_key.get(row["row id"][1:9], "")
        if isinstance(mark, list):
            row |= {f"line {at + 1}": str(points) for at, points in enumerate(mark)}
        else:
            row |= {"mark": mark, "comment": "Good <b>point</b>" if mark else ""}
    widths = dict.fromkeys(rows[0] if rows else WIDTHS, 20)
    spreadsheet.write_table(out or sheet, ["Marks"], widths, [list(row.values()) for row in rows])
    return out or sheet


def gradebook_of(folder):
    """As formgrader opens it."""
    return Gradebook(f"sqlite:///{folder.gradebook}", COURSE_ID)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def text_of(page):
    return " ".join(BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").body.get_text().split())


def grades(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def command(module, *args, ok=True, **options):
    if module == "nbgrader":  # which needs its environment activated
        options["env"] = {
            **options.get("env", os.environ),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        }
    status, said = run_module(module, list(map(str, args)), **options)
    assert (status == 0) == ok, said
    return said


def run_cells(notebook, folder, **options):
    if isinstance(notebook, list):
        notebook = nbformat.v4.new_notebook(cells=[new_code_cell(source) for source in notebook])
    client = NotebookClient(notebook, timeout=600, kernel_name="python3", shutdown_kernel="immediate")
    client.execute(cwd=str(folder), **options)
    return notebook


@contextmanager
def kernel_in(folder):
    """A function that runs one more cell, and returns what it printed."""
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=600, kernel_name="python3", shutdown_kernel="immediate")

    def run(source):
        client.nb.cells.append(cell := new_code_cell(source))
        return printed(client.execute_cell(cell, len(client.nb.cells) - 1))

    with client.setup_kernel(cwd=str(folder)):
        yield run


def printed(cell):
    return "".join(out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.get("outputs", []))


def code_of(lab, *signs):
    """The code of the master's cells that hold any of these signs, or of them all."""
    sources = [cell.source for cell in find_lab(lab).cells if cell.cell_type == "code"]
    return [source for source in sources if not signs or any(sign in source for sign in signs)]


def variables_of(lab, *left_out, figures=False):
    """The master's variables after its cells have run here, but for cells with these signs, and most often figures."""
    variables, skipped = {}, code_of(lab, "check_all()", *left_out, *["show("] * (not figures))
    for source in code_of(lab):
        if source not in skipped:
            exec(source, variables)
    return variables


def squeezed(text):
    return re.sub(r"\\n|[\s\\\",]", "", text)


def secrets(lab, scheme):
    """A piece of each solution, model answer, rubric and set of hidden cases."""
    for cell in marked(lab.cells, "exercise").values():
        yield cell.source.split("# BEGIN SOLUTION")[1].split("# END SOLUTION")[0]
    for question in lab.questions.values():
        yield from (question.answer[:150], for_the_marker(question.rubric)[:150])
    yield from (scheme.cases[name][:300] for name in lab.exercises)


def readable(files):
    return [raw.decode() for name, raw in files.items() if name.endswith((".py", ".ipynb", ".md", ".json"))]
