"""Keep notebooks/, the executed solutions and the teaching notes in step with the masters."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from biasgrade.authoring.deal import is_published, publish_deal
from biasgrade.authoring.digests import digest_of
from biasgrade.authoring.execute import execute
from biasgrade.authoring.new import require_clone
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab, all_labs
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole
from biaslab.notebook.saved import saved_results
from biaslab.notebook.sealed import deal_file
from biaslab.paths import IS_INSTALLED, KIT, kit_path

NEEDS_MODEL = re.compile(r"%%needs .*\bmodel\b")
NOTES_OPENING = """\
# Teaching notes

For the instructor: these give answers away, and are in no notebook, release or site. They say what to expect, and are
not reports of a real class. The build writes this page from the last cell of each master, so change them there."""


def build(labs: list[Lab], check: bool = False) -> list[Path]:
    """Rewrite what is stale, and return it. With `check`, nothing is executed or written."""
    if not check:
        require_clone()
    undealt = [lab for lab in labs if lab.is_dealt and not is_published(lab)]
    for lab in [] if check else undealt:
        publish_deal(lab)
    stale = [deal_file(lab.name) for lab in undealt]
    for path, text in _texts(labs, check):
        if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text:
            stale.append(path)
            if not check:
                write_whole(path, text)
    return stale


def _texts(labs: list[Lab], check: bool) -> Iterator[tuple[Path, str]]:
    """What each file should hold. With `check`, a solution that has to be run again comes with no outputs."""
    for name, text in notebooks.students_notebooks(labs, on_the_start_page=all_labs()).items():
        yield kit_path("notebooks", name), text
    if (KIT / "docs").is_dir():  # an installed copy has none
        notes = [f"## {lab.title}\n\n{lab.notes}" for lab in all_labs() if lab.notes]
        yield KIT / "docs/teaching-notes.md", "\n\n".join([NOTES_OPENING, *notes]) + "\n"
    solutions = {notebooks.PRIMER: notebooks.primer_notebook()}
    solutions |= {lab.name: notebooks.solution_notebook(lab) for lab in labs}
    for name, solution in solutions.items():
        if not _take_stored_outputs(name, solution) and not check:
            _execute(name, solution, saved_results(name))
        yield kit_path("solutions", f"{name}.ipynb"), notebooks.as_text(solution)


def results_and_inputs(lab: Lab) -> tuple[dict[str, bytes], list[str]]:
    """The solution's saved results, and the kit's files that it reads. Stale ones are made anew, and not stored."""
    solution, results = notebooks.solution_notebook(Lab(lab.path)), saved_results(lab.name)  # with every part
    with tempfile.TemporaryDirectory() as folder:
        if not _take_stored_outputs(lab.name, solution):
            if lab.is_dealt and not deal_file(lab.name).exists():
                raise LabError(f"{lab.name} has not been built. Run {typed(f'build {lab.number}')} first.")
            solution.cells = [cell for cell in solution.cells if not NEEDS_MODEL.match(cell.source)]
            results = Path(folder)
            _execute(lab.name, solution, results)
        return {file.name: file.read_bytes() for file in results.glob("*")}, list(solution.metadata.biaslab.inputs)


def stored_notebook(path: Path) -> NotebookNode | None:
    """None if it is missing or damaged, as by a merge conflict."""
    try:
        return nbformat.read(path, as_version=4)
    except (FileNotFoundError, ValueError, nbformat.ValidationError):
        return None


def _take_stored_outputs(name: str, solution: NotebookNode) -> bool:
    """Only if the stored solution's code, and every file that it read or saved, are as they were."""
    stored = stored_notebook(kit_path("solutions", f"{name}.ipynb"))
    if stored is None or [cell.source for cell in _code(stored)] != [cell.source for cell in _code(solution)]:
        return False
    inputs = stored.metadata.get("biaslab", {}).get("inputs")
    if not inputs or any(_digest(file) != inputs[file] for file in inputs):
        return False
    for cell, ran in zip(_code(solution), _code(stored), strict=True):
        cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
    solution.metadata.biaslab.inputs = inputs
    return True


def _execute(name: str, solution: NotebookNode, results: Path) -> None:
    print(f"Running {name}...", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        used, unfinished = execute(solution, save_results=Path(folder))
        if unfinished:
            raise LabError(f"The solution of {name} did not run in full:\n  " + "\n  ".join(unfinished))
        shutil.rmtree(results, ignore_errors=True)
        for file in Path(folder).iterdir():
            write_whole(results / file.name, file.read_bytes())
    ours = [path for path in [*used, *results.glob("*")] if path.is_relative_to(KIT) and path.is_file()]
    files = sorted({path.relative_to(KIT).as_posix() for path in ours if "__pycache__" not in path.parts})
    solution.metadata.biaslab.inputs = {file: _digest(file) for file in files if file.startswith(("data/", "helpers/"))}


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _digest(name: str) -> str:
    if IS_INSTALLED and name.startswith("helpers/"):  # its code is beside the kit's folders, not under them
        return digest_of(KIT.parents[1] / name.removeprefix("helpers/"))
    return digest_of(KIT / name)
