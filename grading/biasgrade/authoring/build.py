"""Keep notebooks/, the executed solutions and the teaching notes in step with the masters."""

import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from biasgrade.authoring.conflicts import refuse_conflicts
from biasgrade.authoring.deal import is_published, publish_deal
from biasgrade.authoring.digests import digest_of
from biasgrade.authoring.execute import execute, unfinished
from biasgrade.authoring.teaching_notes import notes_page
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab, all_labs
from biaslab.errors import LabError
from biaslab.notebook.saved import saved_results
from biaslab.notebook.sealed import deal_file
from biaslab.paths import kit_path


@dataclass(frozen=True)
class _Solution:
    path: Path
    notebook: NotebookNode  # as the master gives it, with no outputs
    results: Path | None = None


def build(labs: list[Lab], check: bool = False) -> list[Path]:
    """Rewrite what is stale, and return it. With `check`, nothing is executed or written."""
    refuse_conflicts()
    stale = []
    for path, text in _pages(labs).items():
        if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text:
            stale.append(path)
            if not check:
                path.write_text(text, encoding="utf-8", newline="\n")
    primer = _Solution(kit_path("solutions", f"{notebooks.PRIMER}.ipynb"), notebooks.primer_notebook())
    return stale + _build_solution(primer, check) + build_results(labs, check)


def build_results(labs: list[Lab], check: bool = False) -> list[Path]:
    """The part of `build` that a release cannot make for itself: the deals, and the solutions' saved results."""
    stale = []
    for lab in labs:
        if lab.findings and not is_published(lab):
            stale.append(deal_file(lab.name))
            if not check:
                publish_deal(lab)
        results = saved_results(lab.name)
        solution = _Solution(lab.path.with_suffix(".ipynb"), notebooks.solution_notebook(lab), results)
        stale += _build_solution(solution, check)
    return stale


def stored_notebook(path: Path) -> NotebookNode | None:
    """None if it is missing or damaged, as by a merge conflict."""
    try:
        return nbformat.read(path, as_version=4)
    except (FileNotFoundError, ValueError, nbformat.ValidationError):
        return None


def _pages(labs: list[Lab]) -> dict[Path, str]:
    """What can be written without running anything."""
    wanted = {notebooks.START_PAGE: notebooks.start_notebook(all_labs()), notebooks.PRIMER: notebooks.primer_notebook()}
    wanted |= {lab.name: notebooks.student_notebook(lab) for lab in labs}
    pages = {kit_path("notebooks", f"{name}.ipynb"): notebooks.as_text(notebook) for name, notebook in wanted.items()}
    docs = kit_path("solutions").with_name("docs")
    if docs.is_dir():  # an installed copy has none
        pages[docs / "teaching-notes.md"] = notes_page(all_labs())
    return pages


def _build_solution(solution: _Solution, check: bool) -> list[Path]:
    stored = _still_holds(solution)
    if stored and stored == _with_outputs(solution, stored):
        return []
    if not check:
        # A change to the prose alone keeps the outputs.
        text = notebooks.as_text(_with_outputs(solution, stored or _execute(solution)))
        solution.path.write_text(text, encoding="utf-8", newline="\n")
    return [solution.path]


def _still_holds(solution: _Solution) -> NotebookNode | None:
    """The stored solution, if its code and every file that it read or saved are as they were."""
    stored = stored_notebook(solution.path)
    if stored is None:
        return None
    inputs = stored.metadata.get("biaslab", {}).get("inputs")
    same_code = [cell.source for cell in _code(stored)] == [cell.source for cell in _code(solution.notebook)]
    return stored if inputs and same_code and all(_digest(name) == inputs[name] for name in inputs) else None


def _with_outputs(solution: _Solution, executed: NotebookNode) -> NotebookNode:
    notebook = deepcopy(solution.notebook)
    for cell, ran in zip(_code(notebook), _code(executed), strict=True):
        cell.outputs = ran.outputs
        cell.execution_count = ran.execution_count
    notebook.metadata.biaslab.inputs = executed.metadata.biaslab.inputs
    return notebook


def _execute(solution: _Solution) -> NotebookNode:
    print(f"Running {solution.path.stem}...", flush=True)
    notebook = deepcopy(solution.notebook)
    with tempfile.TemporaryDirectory() as folder:
        used = execute(notebook, save_results=Path(folder))
        if problems := unfinished(notebook):
            raise LabError(f"The solution of {solution.path.stem} did not run in full:\n  " + "\n  ".join(problems))
        if solution.results:
            shutil.rmtree(solution.results, ignore_errors=True)
            solution.results.mkdir(parents=True)
            used += [shutil.copyfile(file, solution.results / file.name) for file in Path(folder).iterdir()]
    root = kit_path("data").parent
    ours = [path for path in used if path.is_relative_to(root) and path.is_file()]
    names = sorted({path.relative_to(root).as_posix() for path in ours if "__pycache__" not in path.parts})
    notebook.metadata.biaslab.inputs = {name: _digest(name) for name in names if name.startswith(("data/", "helpers/"))}
    return notebook


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _digest(name: str) -> str:
    path = kit_path("data").parent / name
    if name.startswith("helpers/") and not path.exists():
        # An installed package keeps its code beside the kit's folders, not under them.
        path = kit_path("data").parents[2] / name.removeprefix("helpers/")
    return digest_of(path)
