"""Keep notebooks/, the executed solutions and the teaching notes in step with the masters."""

import re
import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from biasgrade.authoring.conflicts import refuse_conflicts
from biasgrade.authoring.deal import is_published, publish_deal
from biasgrade.authoring.digests import digest_of
from biasgrade.authoring.execute import execute, unfinished
from biasgrade.authoring.new import require_clone
from biasgrade.authoring.teaching_notes import notes_page
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab, all_labs
from biaslab.errors import LabError, typed
from biaslab.notebook.saved import saved_results
from biaslab.notebook.sealed import deal_file
from biaslab.paths import IS_INSTALLED, KIT, kit_path

NEEDS_MODEL = re.compile(r"%%needs .*\bmodel\b")


@dataclass(frozen=True)
class _Solution:
    path: Path
    notebook: NotebookNode  # as the master gives it, with no outputs
    results: Path | None = None


def build(labs: list[Lab], check: bool = False) -> list[Path]:
    """Rewrite what is stale, and return it. With `check`, nothing is executed or written."""
    if not check:
        require_clone()
    refuse_conflicts()
    stale = []
    for path, text in _pages(labs).items():
        if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text:
            stale.append(path)
            if not check:
                path.write_text(text, encoding="utf-8", newline="\n")
    primer = _Solution(kit_path("solutions", f"{notebooks.PRIMER}.ipynb"), notebooks.primer_notebook())
    stale += _build_solution(primer, check)
    for lab in labs:
        if lab.is_dealt and not is_published(lab):
            stale.append(deal_file(lab.name))
            if not check:
                publish_deal(lab)
        results = saved_results(lab.name)
        solution = _Solution(lab.path.with_suffix(".ipynb"), notebooks.solution_notebook(lab), results)
        stale += _build_solution(solution, check)
    return stale


def results_and_inputs(lab: Lab) -> tuple[dict[str, bytes], list[str]]:
    """The solution's saved results, and the kit's files that it reads. Stale ones are made anew, and not stored."""
    lab = Lab(lab.path)  # whatever an assignment leaves out
    solution = _Solution(lab.path.with_suffix(".ipynb"), notebooks.solution_notebook(lab), saved_results(lab.name))
    with tempfile.TemporaryDirectory() as folder:
        executed = _still_holds(solution)
        if executed is None:
            if lab.is_dealt and not deal_file(lab.name).exists():
                raise LabError(f"{lab.name} has not been built. Run {typed(f'build {lab.number}')} first.")
            solution.notebook.cells = [cell for cell in solution.notebook.cells if not NEEDS_MODEL.match(cell.source)]
            solution = replace(solution, results=Path(folder))
            executed = _execute(solution)
        assert solution.results
        return {file.name: file.read_bytes() for file in solution.results.glob("*")}, list(
            executed.metadata.biaslab.inputs
        )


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
    docs = KIT / "docs"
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
    ours = [path for path in used if path.is_relative_to(KIT) and path.is_file()]
    names = sorted({path.relative_to(KIT).as_posix() for path in ours if "__pycache__" not in path.parts})
    notebook.metadata.biaslab.inputs = {name: _digest(name) for name in names if name.startswith(("data/", "helpers/"))}
    return notebook


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _digest(name: str) -> str:
    if IS_INSTALLED and name.startswith("helpers/"):  # its code is beside the kit's folders, not under them
        return digest_of(KIT.parents[1] / name.removeprefix("helpers/"))
    return digest_of(KIT / name)
