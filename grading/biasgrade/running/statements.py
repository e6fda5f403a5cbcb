"""A student's code as top-level statements. Run one by one, a stray line cannot take a function down with it."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind
from biasgrade.running.parsing import parse_what_can_be
from biaslab.notebook.names import Names, names_in
from biaslab.notebook.parsing import CELL_CHARACTERS, CELL_MAGIC, as_python

RUNS_ITS_BODY = ("needs", "time", "timeit", "capture", "prun")
WRITES_A_FILE = ("writefile", "file")


@dataclass(frozen=True, eq=False)
class Statement:
    code: str
    place: Flag
    names: Names
    in_result_cell: bool = False


def statements(notebook: NotebookNode) -> tuple[list[Statement], list[Flag]]:
    """All of the notebook's code, in order, and a note on what cannot be parsed."""
    found: list[Statement] = []
    notes: list[Flag] = []
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.source.strip():
            own, faults = _read_cell(cell.source)
            found += map(replace, own)  # copies, since a notebook may hold the same cell twice
            notes += faults[:1]
    return found, notes


def statements_in(cell: str) -> list[Statement]:
    return _read_cell(cell)[0]


def definition_of(name: str) -> re.Pattern[str]:
    """Finds where a cell's text gives this name, also in a cell that cannot be parsed."""
    word = re.escape(name)
    return re.compile(rf"^(?: *def +{word}\b|{word} *=)", re.M)


@lru_cache(maxsize=512)  # most cells are the lab's own, and the same for the whole class
def _read_cell(source: str) -> tuple[list[Statement], list[Flag]]:
    magic = CELL_MAGIC.match(source)
    body = source[magic.end() :] if magic else source
    place = _place(body)
    if magic and magic[1] in WRITES_A_FILE:
        return [Statement(as_python(f"%%writefile{magic[2]}\n{body}"), place, Names())], []
    if magic and magic[1] not in RUNS_ITS_BODY:
        return [], []
    if len(body) > CELL_CHARACTERS:
        return [], [Flag(Kind.CELL_TOO_LONG, where=place, characters=CELL_CHARACTERS)]
    nodes, faults = parse_what_can_be(body)
    is_result = bool(magic and magic[1] == "needs")
    try:
        codes = {node: ast.unparse(node) for node in _single_imports(nodes)}
        found = [Statement(code, place, names_in(node, code), is_result) for node, code in codes.items()]
    except RecursionError:
        found, faults = [], ["it is nested too deeply"]
    return found, [Flag(Kind.SYNTAX_ERROR, where=place, message=fault) for fault in faults]


def _single_imports(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """`import torch, math` becomes two statements, so that one library's absence does not lose the other."""
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        else:
            yield node


def _place(source: str) -> Flag:
    if defined := re.search(r"^ *def +(\w{1,60})", source, re.M):
        return Flag(Kind.CELL_DEFINING, name=defined[1])
    return Flag(Kind.CELL_BEGINNING, line=source.strip().partition("\n")[0][:40])
