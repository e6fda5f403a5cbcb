"""Run a notebook from a fresh kernel, and note which of the kit's files it used."""

import json
import os
import tempfile
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert.filters import strip_ansi
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from biaslab.errors import LabError
from biaslab.notebook.saved import SAVE_TO

# Python's audit hook would see the same, but it slows a whole lab several times over. Libraries such as pyarrow
# open files without Python, but first look at them or ask for their paths.
_WATCH = """\
import builtins, io, os, pathlib, sys
_opened = set()
def _watch(owner, name, _seen=_opened):
    original = getattr(owner, name)
    def watched(*args, **kwargs):
        if args and isinstance(args[0], (str, os.PathLike)):
            _seen.add(str(args[0]))
        return original(*args, **kwargs)
    setattr(owner, name, watched)
for _place in [(builtins, "open"), (io, "open"), (os, "stat"), (pathlib.PurePath, "__fspath__")]:
    _watch(*_place)"""
# One file a line: nbclient's time on an output grows with the square of its longest line.
_REPORT = """\
import json
_modules = [m.__file__ for name, m in list(sys.modules.items()) if name.split(".")[0] == "biaslab"]
from biaslab.notebook.checking import UNFINISHED as _unfinished
print(json.dumps({"files": sorted(_opened) + _modules, "unfinished": _unfinished}, indent=0))"""
UNFINISHED_KEY = "biaslab_unfinished"


def execute(notebook: NotebookNode, save_results: Path | None = None) -> list[Path]:
    """Fill in the notebook's outputs, in an empty folder. Return the files that it read."""
    environment = {**os.environ, "TQDM_DISABLE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
    environment["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"  # or a first download stays in the solution, as a dead widget
    if save_results:
        environment[SAVE_TO] = str(save_results)
    cells, metadata = notebook.cells, dict(notebook.metadata)
    notebook.cells = [new_code_cell(_WATCH), *cells, report := new_code_cell(_REPORT)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        client = NotebookClient(
            notebook, timeout=3600, record_timing=False, coalesce_streams=True, store_widget_state=False
        )
        client.extra_arguments = ["--IPKernelApp.log_level=ERROR"]
        try:
            client.execute(cwd=folder, env=environment)
        except CellExecutionError as error:
            raise LabError(f"A cell of the notebook failed.\n{strip_ansi(str(error))}") from error
    notebook.cells = cells
    notebook.metadata = metadata
    for count, cell in enumerate((cell for cell in cells if cell.cell_type == "code"), start=1):
        for numbered in (cell, *(output for output in cell.outputs if "execution_count" in output)):
            numbered.execution_count = count
    facts = json.loads(report.outputs[0].text)
    notebook.metadata.pop(UNFINISHED_KEY, None)
    if facts["unfinished"]:
        notebook.metadata[UNFINISHED_KEY] = facts["unfinished"]
    return [Path(file) for file in facts["files"]]


def unfinished(notebook: NotebookNode) -> list[str]:
    """A line for each cell that waited, failed a check or could not finish, when `execute` ran this notebook."""
    return list(notebook.metadata.get(UNFINISHED_KEY, []))
