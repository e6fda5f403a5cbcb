"""Run a notebook from a fresh kernel in an empty folder, and note which of the kit's files it used."""

import json
import os
import tempfile
from copy import deepcopy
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
print(json.dumps([sorted(_opened) + _modules, _unfinished], indent=0))"""


def execute(notebook: NotebookNode, save_results: Path | None = None) -> tuple[list[Path], list[str]]:
    """Fill in its outputs. Return the files that it read, and a line for each cell that waited or did not pass."""
    # A first download's progress bar would stay in the solution, as a dead widget.
    bars = ["TQDM_DISABLE", "HF_DATASETS_DISABLE_PROGRESS_BARS", "HF_HUB_DISABLE_PROGRESS_BARS"]
    environment = os.environ | dict.fromkeys(bars, "1") | ({SAVE_TO: str(save_results)} if save_results else {})
    report = new_code_cell(_REPORT)
    with_report = NotebookNode(notebook, cells=[*notebook.cells, report], metadata=deepcopy(notebook.metadata))
    client = NotebookClient(with_report, record_timing=False, coalesce_streams=True, store_widget_state=False)
    client.timeout = 3600
    client.extra_arguments = ["--IPKernelApp.log_level=ERROR", f"--IPKernelApp.code_to_run={_WATCH}"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            client.execute(cwd=folder, env=environment)
        except CellExecutionError as error:
            raise LabError(f"A cell of the notebook failed.\n{strip_ansi(str(error))}") from error
    files, unfinished = json.loads(report.outputs[0].text)
    return [Path(file) for file in files], unfinished
