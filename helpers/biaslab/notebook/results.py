"""Which cell made each result, and from what. When that changes, the result is removed, so no cell can show it."""

import ast
import re
import warnings
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from types import FunctionType
from typing import Any, Literal

import numpy as np

from biaslab.checks.finding import VARIABLE
from biaslab.kernel import namespace, request
from biaslab.notebook import saved
from biaslab.notebook.names import names_in
from biaslab.notebook.written import code_in, own_file

SETTINGS = ("STUDENT", "MODEL")


class Run:
    """One run of a cell. `marker` is what follows %%needs, or None in a plain cell."""

    def __init__(self, code: str, marker: str | None = None) -> None:
        self.marker = marker
        self.needs, self.offered = split_marker(marker or "")
        self.reads, self.sets = _reads_and_sets(code)
        self.reads |= {"STUDENT" if need == "student" else need for need in self.needs} - {"data", "model"}
        self.sets |= saved.tables_among(self.offered)
        # Not every front end says which cell it is. An edited cell most often keeps its marker and sets the same names.
        self.cell: Hashable = cell_id() or (marker, frozenset(self.sets) or code)
        self.before = dict(namespace())  # until the run has ended
        self.sources: dict[str, Hashable] = {}  # each input's cell, or None if it is no result
        self.saved: set[str] = set()  # the saved results that it rests on
        self.state: Literal["ran", "restored", "waits", "failed"] = "failed"  # until it gets to its end
        self.outdated_by = ""  # the variable that has changed since


HISTORY: list[tuple[str | None, str]] = []  # the id and the code of every cell that has run
RUNS: dict[Hashable, Run] = {}  # the last of each cell
MAKERS: dict[str, Run] = {}  # for each result, the run that made it, or would have
FUNCTIONS: dict[str, set[str]] = {}  # the names that each of the notebook's functions uses


def cell_id() -> str | None:
    found: str | None = request().get("metadata", {}).get("cellId")
    return found


def is_first_pass() -> bool:
    """No cell has run twice. Without ids, an edited cell looks like a new one, so the saved notebook has to say."""
    ids = [cell for cell, _ in HISTORY]
    if all(ids):
        return len(set(ids)) == len(ids)
    file = own_file()
    cells = iter(code_in(file) if file else [])
    return all(code.strip() in cells for _, code in HISTORY)  # `in` uses up the cells that it passes, so order counts


def split_marker(marker: str) -> tuple[list[str], list[str]]:
    """The names before the arrow, and those after it."""
    needs, _, offered = marker.partition("#")[0].partition("->")
    return needs.split(), offered.split()


def rests_on_the_student(run: Run) -> bool:
    """It reads `STUDENT`, or a result that was made from it, or that would have been.

    Replies that a `MODEL` gave are an exception. They are a sample that another can stand in for, under its own name.
    """
    drawn = {name: maker.reads for name, maker in MAKERS.items() if "MODEL" not in maker.reads | maker.sets}
    return "STUDENT" in _reached(run.reads, drawn)


def start(run: Run) -> None:
    """Note where the cell's inputs came from, and show the banner if any rests on a saved result."""
    for name in run.reads & namespace().keys():
        if maker := MAKERS.get(name):
            run.saved |= maker.saved
            run.sources |= maker.sources if maker.cell == run.cell else {name: maker.cell}
        elif run.marker is not None or name in SETTINGS:  # a plain cell does not follow the student's own variables
            run.sources[name] = None
    if run.saved:
        saved.start_marking(run.saved)


def finish(run: Run) -> list[Run]:
    """Record the run, and remove what was made from anything that it changed. Returns the runs that made that."""
    saved.stop_marking()
    now, before, run.before = namespace(), run.before, {}
    makers = dict(MAKERS)
    made = {name for name in run.sets & now.keys() if run.state == "ran" or now[name] is not before.get(name)}
    if run.state != "ran" and run.marker is not None:
        # Its half-made and earlier results go. One that it would only have refined is still another cell's.
        restored = run.saved if run.state == "restored" else set()
        for name in ((made - run.reads) | _results_of(run.cell)) - restored:
            now.pop(name, None)
        made = (run.sets - now.keys()) | restored
    for name in made:
        MAKERS.pop(name, None)
        if run.marker is not None or (run.sources and not _is_students_own(name)):
            MAKERS[name] = run
    RUNS[run.cell] = run

    outdated: list[Run] = []
    for name in sorted({name for reader in RUNS.values() for name in reader.sources} & before.keys()):
        banner_differs = name in made and name in makers and makers[name].saved != run.saved
        if banner_differs or name not in now or not _is_same(before[name], now[name]):
            readers = [reader for reader in RUNS.values() if _has_replaced(run, name, reader)]
            # A cell further down may take any name over but a setting's: a new run would show just the same.
            if readers and (name in SETTINGS or not is_first_pass()):
                outdated += [removed for reader in readers for removed in _remove(reader, name)]
    return outdated


def _has_replaced(run: Run, name: str, reader: Run) -> bool:
    """Cells share names such as `rows`. When one only takes a name over, or refines a result, no input is replaced."""
    if reader is run or name not in reader.sources:
        return False
    if reader.sources[name] == run.cell or name.isupper():
        return True
    if reader.sources[name] is None and run.marker is None:
        return True
    return name in reader.needs and name not in run.reads


def _remove(run: Run, cause: str) -> Iterator[Run]:
    """Its results, and all that were made from them."""
    if not run.outdated_by:
        run.outdated_by = cause
        yield run
        for name in _results_of(run.cell):
            namespace().pop(name, None)
        for reader in RUNS.values():
            if run.cell in reader.sources.values():
                yield from _remove(reader, cause)


def _results_of(cell: Hashable) -> set[str]:
    return {name for name, maker in MAKERS.items() if maker.cell == cell}


def _is_students_own(name: str) -> bool:
    """An exercise, a setting or the finding is never removed."""
    return name in (*SETTINGS, VARIABLE) or isinstance(namespace().get(name), FunctionType | type)


def _is_same(old: Any, new: Any) -> bool:
    """False where it cannot tell."""
    if old is new or type(old) is not type(new):
        return old is new
    with suppress(Exception):
        if isinstance(old, FunctionType):
            return old.__code__ == new.__code__ and not old.__closure__ and old.__defaults__ == new.__defaults__
        if isinstance(old, dict):
            return list(old) == list(new) and all(map(_is_same, old.values(), new.values()))
        if isinstance(old, np.ndarray):
            return np.array_equal(old, new)
        return bool(old.equals(new) if hasattr(old, "equals") else old == new)
    return False


def _reads_and_sets(code: str) -> tuple[set[str], set[str]]:
    """The names that a cell reads before it sets them, also through functions, and those that it sets, not imports."""
    reads, sets = set[str](), set[str]()
    # Faults and warnings are shown when the cell runs.
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        for step in _steps(ast.parse(code).body):
            names = names_in(step)
            in_queries = set(re.findall(r"(?<!\w)@(\w+)", ast.unparse(step)))  # pandas' way to name a variable
            uses = _reached(names.uses | in_queries, FUNCTIONS)
            reads |= uses - sets
            is_definition = isinstance(step, ast.FunctionDef | ast.ClassDef)
            is_lambda = isinstance(getattr(step, "value", None), ast.Lambda)
            for name in names.defines if is_definition else names.assigns & set(_stored(step)):
                FUNCTIONS[name] = uses if is_definition or is_lambda else set()
                sets.add(name)
    return reads, sets


def _reached(names: set[str], links: Mapping[str, set[str]]) -> set[str]:
    """These names, and all that they lead to."""
    while more := {linked for name in names for linked in links.get(name, ())} - names:
        names = names | more
    return names


def _steps(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A loop is taken apart, since its body reads what it has only just set."""
    for statement in statements:
        if isinstance(statement, ast.For):
            yield ast.Assign([statement.target], statement.iter, lineno=0)
            yield from _steps(statement.body + statement.orelse)
        else:
            yield statement


def _stored(node: ast.AST) -> Iterator[str]:
    """Whole variables: `table["a"] = 1` does not make `table`."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for part in ast.iter_child_nodes(node):
            yield from _stored(part)
