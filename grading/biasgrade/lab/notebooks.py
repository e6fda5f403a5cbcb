"""The three notebooks that a master becomes: nbgrader's source, the student's, and the worked solution.

nbgrader ids: `install` and `setup`; for an exercise, `NAME-code` and the grade cell `NAME`; for a written question,
`NAME-question` and the answer `NAME`.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from traitlets.config import Config

from biasgrade.lab.master import ID_LINE, Lab, read_master
from biasgrade.lab.rubric import for_the_marker
from biaslab.notebook.own import SOLUTION_ID
from biaslab.notebook.written import ANSWER_STUB
from biaslab.paths import kit_path

START_PAGE = "00_start_here"
PRIMER = "00_primer"
UNFINISHED = "raise NotImplementedError"
CODE_STUB = f"# TODO: write your code here, and delete the next line.\n{UNFINISHED}"

# Shared with the nbgrader_config.py of a built course, so that its release is the same notebook as ours.
NBGRADER_SETTINGS: dict[str, dict[str, Any]] = {
    "ClearSolutions": {
        "code_stub": {"python": CODE_STUB},
        "text_stub": ANSWER_STUB,
    },
    "ClearMarkScheme": {"enforce_metadata": False},
}

# Colab has torch but not the kit. torch is left out, so that its own stays. Folded, the cell shows its first line.
INSTALL = """\
# @title Run this first. It installs Bias Lab where that is missing, as on Colab.
try:
    import biaslab
except ImportError:
    import importlib, pathlib, subprocess, sys, tempfile, tomllib, zipfile

    def _kits():
        for file in filter(zipfile.is_zipfile, sorted(pathlib.Path().glob("*.zip"))):
            for name in zipfile.ZipFile(file).namelist():
                if name.endswith("helpers/biaslab/cli.py"):
                    yield file, name.removesuffix("helpers/biaslab/cli.py")

    if "google.colab" in sys.modules and not any(_kits()):
        print("Choose the Bias Lab zip file that your instructor gave you.")
        importlib.import_module("google.colab.files").upload()
    if not any(_kits()):
        raise SystemExit("Bias Lab is not installed. Use `python run.py`, or put its zip file beside this notebook.")
    _zip, _top = next(_kits())
    print(f"Installing {_zip}. This takes a minute or two.")
    with tempfile.TemporaryDirectory() as _folder:
        zipfile.ZipFile(_zip).extractall(_folder)
        _kit = pathlib.Path(_folder, _top)
        _extras = tomllib.loads((_kit / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
        _models = [line for line in _extras["models"] if not line.startswith("torch")]
        _pip = [sys.executable, "-m", "pip", "install", "--quiet", _kit, *_models]
        if (_done := subprocess.run(_pip, capture_output=True, text=True)).returncode:
            raise SystemExit(f"The install did not finish. {_done.stderr}")
    importlib.invalidate_caches()
"""


def install_cell() -> NotebookNode:
    """Folded away, in JupyterLab and on Colab."""
    cell = new_code_cell(INSTALL.strip(), metadata={"jupyter": {"source_hidden": True}, "cellView": "form"})
    return graded(cell, "install", locked=True)


def source_notebook(lab: Lab, cases: Mapping[str, str]) -> NotebookNode:
    """Solutions, hidden tests and rubrics, between nbgrader's own markers."""
    return _notebook(lab, worked=False, cases=cases)


def solution_notebook(lab: Lab) -> NotebookNode:
    """Solutions, model answers and rubrics, laid out for reading. It is not yet executed."""
    return _notebook(lab, worked=True, cases={})


def student_notebook(lab: Lab) -> NotebookNode:
    # Importing nbgrader takes seconds and 100 MB, which the Gradescope runner cannot spare.
    from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions, ComputeChecksums, LockCells

    notebook, config = source_notebook(lab, {}), Config(NBGRADER_SETTINGS)
    for step in (LockCells, ClearSolutions, ClearHiddenTests, ClearMarkScheme, ComputeChecksums):
        notebook, _ = step(config=config).preprocess(notebook, {})
    return notebook


def students_notebooks(labs: list[Lab], on_the_start_page: list[Lab]) -> dict[str, str]:
    """The text of each file in notebooks/."""
    start = [plain_cell(cell, worked=False) for cell in read_master(kit_path("solutions", "start_here.py"))]
    for cell in start:
        cell.source = cell.source.replace("{labs}", lab_table(on_the_start_page))
    pages = {START_PAGE: _assemble(start, {}), PRIMER: primer_notebook()}
    pages |= {lab.name: student_notebook(lab) for lab in labs}
    return {f"{name}.ipynb": as_text(notebook) for name, notebook in pages.items()}


def primer_notebook() -> NotebookNode:
    """The statistics that the labs lean on. It is no lab, and has nothing to hide or to grade."""
    cells = []
    for cell in read_master(kit_path("solutions", "primer.py")):
        if "setup" in cell.metadata:
            cells += [install_cell(), graded(new_code_cell(cell.source), "setup")]
        else:
            cells.append(plain_cell(cell, worked=False))
    return _assemble(cells, {"biaslab": {}})


def lab_table(labs: list[Lab]) -> str:
    rows = [f"| [{lab.title}]({lab.name}.ipynb) | {lab.time} | {lab.prerequisites} |" for lab in labs]
    return "\n".join(["| lab | time | you need |", "|---|---|---|", *rows])


def as_text(notebook: NotebookNode) -> str:
    return str(nbformat.writes(notebook)) + "\n"


def _notebook(lab: Lab, worked: bool, cases: Mapping[str, str]) -> NotebookNode:
    cells = []
    for cell in lab.cells:
        role, source = cell.metadata, cell.source
        if "setup" in role:
            cells += [install_cell(), graded(new_code_cell(source), "setup", locked=True)]
        elif "exercise" in role:
            cells += _exercise(lab, role.exercise, source, worked, cases)
        elif "finding" in role:
            # In a plain nbgrader course it is marked by hand, and the prose above it takes the mark.
            graded(cells[-1], role.finding, locked=True, points=role.points, task=True)
            finding = new_code_cell(source if worked else _without_values(source))
            finding.id = f"{role.finding}-code"
            cells += [finding, new_code_cell(f'check("{role.finding}")')]
        elif "solution_only" in role:
            if worked:
                cells.append(plain_cell(cell, worked))
        elif "question" in role:
            rubric = for_the_marker(lab.questions[role.question].rubric)
            scheme = "" if worked else f"\nBEGIN MARK SCHEME\n\n{rubric}\n\nEND MARK SCHEME"
            cells.append(graded(new_markdown_cell(source + scheme), f"{role.question}-question", locked=True))
        elif "answer" in role:
            points = lab.questions[role.answer].points
            label = "**Model answer**\n\n" if worked else ""
            cells.append(graded(new_markdown_cell(label + source), role.answer, solution=True, points=points))
        elif "rubric" in role:
            if worked:
                rubric = for_the_marker(source)
                cells.append(new_markdown_cell(f"<details><summary>Rubric</summary>\n\n{rubric}\n\n</details>"))
        else:
            cells.append(plain_cell(cell, worked))
    return _assemble(cells, {"biaslab": {"lab": lab.name, "release": lab.release}})


def plain_cell(cell: NotebookNode, worked: bool) -> NotebookNode:
    if cell.cell_type != "code":
        return new_markdown_cell(cell.source)
    source = re.sub(f"(?m)^{ID_LINE}$", f'STUDENT = "{SOLUTION_ID}"', cell.source) if worked else cell.source
    return new_code_cell(f"%%needs {cell.metadata.needs}\n{source}" if "needs" in cell.metadata else source)


def _without_values(finding: str) -> str:
    """The master has one key a line. Its comments stay."""
    return re.sub(r'(?m)^( +"\w+": ).*?,( *(#.*)?)$', r"\1None,\2", finding)


def _exercise(lab: Lab, name: str, source: str, worked: bool, cases: Mapping[str, str]) -> list[NotebookNode]:
    if worked:
        source = re.sub(r"^ *# (BEGIN|END) SOLUTION\n?", "", source, flags=re.M).rstrip()
    code = graded(new_code_cell(source), f"{name}-code", solution=True)
    check = f'check("{name}")'
    if name not in lab.exercises:
        return [code, graded(new_code_cell(check), name, locked=True)]
    points = lab.exercises[name]
    if name in cases:
        # It prints why points were lost, and ends with those earned.
        test = f"from biaslab.checks.scoring import score as _score\n_score{(lab.name, name, points, cases[name])!r}"
        check += f"\n# BEGIN HIDDEN TESTS\n{test}\n# END HIDDEN TESTS"
    return [code, graded(new_code_cell(check), name, locked=True, points=points)]


def graded(
    cell: NotebookNode,
    grade_id: str,
    solution: bool = False,
    locked: bool = False,
    points: float | None = None,
    task: bool = False,
) -> NotebookNode:
    flags = {"grade": points is not None and not task, "solution": solution, "locked": locked, "task": task}
    cell.metadata.nbgrader = NotebookNode(grade_id=grade_id, schema_version=3, **flags)
    if points is not None:
        cell.metadata.nbgrader.points = points
    return cell


def _assemble(cells: list[NotebookNode], metadata: dict[str, Any]) -> NotebookNode:
    seen = Counter[str]()
    for cell in cells:
        digest = hashlib.sha256(cell.source.encode("utf-8")).hexdigest()[:12]
        seen[digest] += 1
        if not cell.id.endswith("-code"):
            cell.id = cell.metadata.get("nbgrader", {}).get("grade_id", f"{digest}-{seen[digest]}")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}, **metadata})
