"""A student's code as top-level statements. Run one by one, a stray line cannot take a function down with it."""

import ast
import re
import warnings
from dataclasses import dataclass
from threading import Lock

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
ESSENTIAL = (*DEFINITIONS, ast.Import, ast.ImportFrom)
UNREADABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
RUNS_ITS_BODY = ("time", "timeit", "capture", "prun")
_PARSING = Lock()  # the warning filters are shared by all threads


@dataclass(frozen=True)
class Statement:
    code: str
    place: str
    essential: bool  # a definition or an import, run even when time is short


def statements(notebook: NotebookNode) -> tuple[list[Statement], list[str]]:
    """What to run, in order, and a note on each cell that cannot be run."""
    found: list[tuple[ast.stmt, Statement]] = []
    in_result_cells, notes = [], []
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        magic = re.match(r"\s*%%(\w+).*", cell.source)
        source = cell.source[magic.end() :] if magic else cell.source
        place = _place(source)
        if magic and magic[1] not in ("needs", *RUNS_ITS_BODY):
            continue
        try:
            body = parse(source)
            found += [(node, Statement(ast.unparse(node), place, isinstance(node, ESSENTIAL))) for node in body]
        except UNREADABLE as error:
            notes.append(f"syntax error in {place} ({str(getattr(error, 'msg', 'it cannot be read'))[:80]})")
            continue
        if magic and magic[1] == "needs":
            in_result_cells += body
    skipped = _skipped(in_result_cells, [node for node, _ in found])
    return [statement for node, statement in found if node not in skipped], notes


def parse(source: str) -> list[ast.stmt]:
    """A cell as IPython reads it. Raises one of UNREADABLE."""
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(TransformerManager().transform_cell(source)).body


def _skipped(in_result_cells: list[ast.stmt], every: list[ast.stmt]) -> set[ast.stmt]:
    """Result cells are slow. Only their definitions run, and the imports and constants that other cells use."""
    skipped = set(in_result_cells)
    used = {name for node in every if node not in skipped for name in _names(node)}
    for node in reversed(in_result_cells):
        if _binds(node) & used:
            used |= _names(node)
            skipped.remove(node)
    return {node for node in skipped if not isinstance(node, DEFINITIONS)}


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _binds(node: ast.stmt) -> set[str]:
    """The names that a definition, an import or a constant gives. Any other statement counts as giving none."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Assign) and not _names(node.value):
        return _names(node)
    return set()


def _place(source: str) -> str:
    if defined := re.search(r"^ *def +(\w{1,60})", source, re.M):
        return f"the cell that defines {defined[1]}"
    return f"the cell that begins {source.strip().partition(chr(10))[0][:40]!r}"
