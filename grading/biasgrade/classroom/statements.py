"""A student's code as top-level statements. Run one by one, a stray line cannot take a function down with it."""

import ast
import re
import warnings
from dataclasses import dataclass
from threading import Lock

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
RUNS_ITS_BODY = ("time", "timeit", "capture", "prun")
_PARSING = Lock()  # the warning filters are shared by all threads


@dataclass(frozen=True)
class Statement:
    code: str
    place: str
    essential: bool  # a definition or an import, run even when time is short


def statements(notebook: NotebookNode) -> tuple[list[Statement], list[str]]:
    """What to run, in order, and a note on each cell that cannot be run."""
    found, notes = [], []
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        magic = re.match(r"\s*%%(\w+).*", cell.source)
        source = cell.source[magic.end() :] if magic else cell.source
        place = _place(source)
        if magic and magic[1] not in ("needs", *RUNS_ITS_BODY):
            continue
        try:
            with _PARSING, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                body = ast.parse(TransformerManager().transform_cell(source)).body
            # A result cell is skipped, but for any helper that was defined in it.
            wanted = [node for node in body if not (magic and magic[1] == "needs") or isinstance(node, DEFINITIONS)]
            essential = (*DEFINITIONS, ast.Import, ast.ImportFrom)
            found += [Statement(ast.unparse(node), place, isinstance(node, essential)) for node in wanted]
        except (SyntaxError, ValueError, RuntimeError, MemoryError) as error:
            notes.append(f"syntax error in {place} ({str(getattr(error, 'msg', 'it cannot be read'))[:80]})")
    return found, notes


def _place(source: str) -> str:
    if defined := re.search(r"^ *def +(\w{1,60})", source, re.M):
        return f"the cell that defines {defined[1]}"
    return f"the cell that begins {source.strip().partition(chr(10))[0][:40]!r}"
