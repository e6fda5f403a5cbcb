"""The %%needs marker: a cell that must wait says what for, and Run All goes on.

    %%needs type1_error tally -> rates

A need is an exercise that passes its check, a variable from an earlier cell, `student`, `model` or `data`.
After the arrow come the tables (and at most one `name.png`) that the worked solution has saved for this cell.
"""

import ast
import os
import re
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from biaslab import hub
from biaslab.errors import LabError
from biaslab.kernel import current_lab, namespace, under_grader
from biaslab.notebook import saved
from biaslab.notebook.assignment import current_exercises
from biaslab.notebook.checking import UNFINISHED, verdict
from biaslab.notebook.ledger import LEDGER, Run
from biaslab.notebook.names import Names, names_in
from biaslab.notebook.own import plain_id
from biaslab.notebook.saved import BANNER, SAVE_TO, SWITCH, saved_results
from biaslab.paths import kit_path

__all__ = ["BANNER", "SAVE_TO", "SWITCH", "marker_first", "needs", "saved_results", "why_missing"]

PACKAGES = "the model packages (torch, transformers, datasets)"


def needs(line: str, cell: str) -> Any:
    """Run this cell once everything named on this line is ready."""
    current_lab()
    shell: Any = get_ipython()
    wanted, _, offered = (part.split() for part in line.partition("#")[0].partition("->"))
    tables = {name for name in offered if not name.endswith(".png")}
    source = shell.transform_cell(cell)
    filename = shell.compile.cache(source)
    run = Run(_cell_id(shell), f"{line}\n{cell}", Names(frozenset(), frozenset(tables)), wanted)
    try:
        names = names_in(source, filename)
    except SyntaxError:
        _fail(run, tables)
        raise
    tree = ast.parse(source, filename)
    variables = {"STUDENT" if need == "student" else need for need in wanted} - {"data", "model"}
    run.names = Names(names.reads | variables, names.sets | tables)

    LEDGER.sweep()
    if waiting := _all_waits(wanted, set()):
        return _wait(run, waiting, offered, tree)
    before = {name: namespace().get(name) for name in run.names.sets}
    LEDGER.start(run)
    LEDGER.clear_for(run)
    try:
        value = _run(run, tree, filename)
    except BaseException as error:
        half_made = {name for name, old in before.items() if namespace().get(name) is not old}
        if isinstance(error, NameError) and error.name in LEDGER.missing.keys() - namespace().keys():
            _close_figures()
            run.needs = [*wanted, error.name]
            LEDGER.give_up(run, half_made)
            return _wait(run, _all_waits(run.needs, set()), offered, tree)
        _fail(run, half_made | tables)
        if not isinstance(error, LabError):
            raise
        # A missing key or download should stop this cell and what builds on it, not the whole notebook.
        _say_unfinished(f"This cell could not finish. {error}")
        return None
    LEDGER.finish(run, set(run.names.sets & namespace().keys()))
    if SAVE_TO in os.environ:
        saved.save(offered, Path(os.environ[SAVE_TO]))
    return value


def marker_first(lines: list[str]) -> list[str]:
    """IPython finds a marker only in a cell's first line, so move it above any comments."""
    for place, line in enumerate(lines):
        if re.match(r"\s*%%needs\b", line):
            return [line.strip() + "\n", *lines[:place], *lines[place + 1 :]]
        if line.strip() and not line.lstrip().startswith("#"):
            break
    return lines


def why_missing(name: str) -> str:
    """What a result that is not there waits for."""
    return _sentence(_waits_for(name, set()))


def _cell_id(shell: Any) -> str | None:
    request = getattr(shell, "parent_header", None) or {}
    cell_id: str | None = request.get("metadata", {}).get("cellId")
    return cell_id


def _wait(run: Run, waiting: list[str], offered: list[str], tree: ast.Module) -> Any:
    tables = {name for name in offered if not name.endswith(".png")}
    if not saved.can_restore(offered):
        LEDGER.give_up(run, tables)
        _say_unfinished(f"Waiting for {_sentence(waiting)}.")
        if PACKAGES in waiting:
            print("Only the cells that run a live model need those packages. You can do every exercise without them.")
            print(hub.how_to_get_models(), "Then run this cell again.")
        return None
    print(f"*** {BANNER}, not your own: {', '.join(offered)} from the worked solution. ***")
    print(f"*** For your own, this cell still needs {_sentence(waiting)}. ***")
    LEDGER.give_up(run, tables)
    saved.restore(offered)
    run.inputs = {SWITCH: namespace()[SWITCH]}
    run.saved = tables
    LEDGER.finish(run, tables)
    match tree.body[-1:]:
        case [ast.Expr(ast.Name(id=last))] if last in tables:
            return namespace()[last]
    return None


def _close_figures() -> None:
    import matplotlib.pyplot as plt

    plt.close("all")


def _fail(run: Run, made: set[str]) -> None:
    run.failed = True
    LEDGER.give_up(run, made)


def _say_unfinished(words: str) -> None:
    UNFINISHED.append(words)
    print(words)


def _all_waits(wanted: list[str], asked: set[str]) -> list[str]:
    return list(dict.fromkeys(reason for need in wanted for reason in _waits_for(need, asked)))


def _waits_for(need: str, asked: set[str]) -> list[str]:
    """`asked` holds the results on the way here, so that cells that need each other end the search."""
    if need == "data":
        return [] if kit_path("data").is_dir() else ["the kit's data folder"]
    if need == "student":
        return [] if plain_id(namespace().get("STUDENT")) else ['your id, in the line STUDENT = "" near the top']
    if need == "model":
        if under_grader():
            return ["a model, which never runs under the grader"]
        return [] if hub.models_installed() else [PACKAGES]
    if need in current_exercises():
        return [] if verdict(need).state == "passed" else [f"the exercise {need}"]
    if need in namespace():
        return []
    maker = LEDGER.missing.get(need)
    if maker is None or need in asked:
        return [f"the cell above that makes `{need}`"]
    if further := _all_waits(maker.needs or [], asked | {need}):
        return further
    if maker.failed:
        return ["an earlier cell that could not finish"]
    cause = f" (`{maker.outdated_by}` has changed since it ran)" if maker.outdated_by else ""
    return [f"a new run of the cell above that makes `{need}`{cause}"]


def _run(run: Run, tree: ast.Module, filename: str) -> Any:
    """As IPython runs a cell: the last line's value is the result."""
    if run.saved:
        saved.start_marking(run.saved)
    try:
        match tree.body:
            case [*statements, ast.Expr(last)]:
                exec(compile(ast.Module(statements, []), filename, "exec"), namespace())
                return eval(compile(ast.Expression(last), filename, "eval"), namespace())
        exec(compile(tree, filename, "exec"), namespace())
        return None
    finally:
        saved.stop_marking()


def _sentence(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
