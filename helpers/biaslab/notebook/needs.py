"""`begin`, and the %%needs marker that it defines: a cell that must wait says what for, and Run All goes on.

    %%needs type1_error tally -> rates

A need is an exercise that passes its check, a variable from an earlier cell, `student`, `model` or `data`.
After the arrow come the tables (and at most one `name.png`) that the worked solution has saved for this cell.
"""

import ast
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from biaslab import hub, kernel, plots
from biaslab.checks.cases import exercises
from biaslab.errors import LabError
from biaslab.kernel import namespace
from biaslab.notebook import results, saved
from biaslab.notebook.assignment import current_exercises
from biaslab.notebook.checking import UNFINISHED, plain_answers, verdict
from biaslab.notebook.own import plain_id
from biaslab.notebook.results import MAKERS, Run

PACKAGES = "the model packages (torch, transformers, datasets)"


def begin(lab: str, release: str = kernel.PUBLIC) -> None:
    """Choose the lab's checks, set the plot style and define the %%needs marker. The grader looks for `release`.

    >>> begin("01_ner_gender_bias")
    """
    exercises(lab)
    kernel.choose_lab(lab, release)
    prepare(get_ipython())


@cache  # the set-up cell may be run many times
def prepare(shell: Any) -> None:
    plots.use_style()
    pd.set_option("display.width", 130, "display.max_colwidth", 90, "display.max_columns", 30)
    if shell:
        _follow_cells(shell)


def _follow_cells(shell: Any) -> None:
    """Plain cells are followed too: they change what results were made from, and make results of their own."""
    running: list[Run] = []

    def before(cell: Any) -> None:
        results.HISTORY.append((results.cell_id(), cell.raw_cell))
        if not re.search(r"^\s*%%needs\b", cell.raw_cell, re.M):
            body = re.sub(r"\A\s*%%(time|capture)\b.*", "", cell.raw_cell)
            with suppress(SyntaxError):  # IPython reports it
                body = shell.transform_cell(body)
            running.append(Run(body))
            results.start(running[-1])

    def after(outcome: Any) -> None:
        if running:
            _finish_plain(running.pop(), getattr(outcome, "error_in_exec", None))

    shell.register_magic_function(needs, "cell")
    shell.input_transformers_cleanup.append(_marker_first)
    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)


def _finish_plain(run: Run, error: BaseException | None) -> None:
    run.state = "failed" if error else "ran"
    if name := _missing_result(error):
        print(f"`{name}` is waiting for {_sentence(_waits_for([name]))}.")
    if outdated := [earlier for earlier in results.finish(run) if earlier.marker is not None]:
        print(f"`{outdated[0].outdated_by}` has changed, so some outputs are out of date. Run those cells again.")


def needs(line: str, cell: str) -> Any:
    """Run this cell once everything named on this line is ready. As in any cell, its last line's value is shown."""
    shell: Any = get_ipython()
    code = shell.transform_cell(cell)
    run = Run(code, line.strip())
    try:
        filename = shell.compile.cache(code)
        match ast.parse(code, filename).body:
            case [*statements, ast.Expr(last)]:
                pass
            case statements:
                last = ast.Constant(None, lineno=1, col_offset=0)
        return _wait(run, last) if _waits_for(run.needs) else _execute(run, statements, last, filename)
    except LabError as error:
        # A missing key or download should stop this cell and what builds on it, not the whole notebook.
        _say_unfinished(f"This cell could not finish. {error}")
        return None
    finally:
        results.finish(run)


def _execute(run: Run, statements: list[ast.stmt], last: ast.expr, filename: str) -> Any:
    results.start(run)
    try:
        with plain_answers(run.reads):
            exec(compile(ast.Module(statements, []), filename, "exec"), namespace())
            value = eval(compile(ast.Expression(last), filename, "eval"), namespace())
    except NameError as error:
        if not (name := _missing_result(error)):
            raise
        import matplotlib.pyplot as plt

        plt.close("all")
        saved.stop_marking()
        run.needs.append(name)
        return _wait(run, last)
    run.state = "ran"
    if saved.SAVE_TO in os.environ:
        saved.save(run.offered, Path(os.environ[saved.SAVE_TO]))
    return value


def _wait(run: Run, last: ast.expr) -> Any:
    waiting, is_own = _waits_for(run.needs), results.rests_on_the_student(run)
    run.state, run.sources, run.saved = "waits", {}, set()
    if not is_own and saved.can_restore(run.offered):
        print(f"*** {saved.BANNER}, not your own: {', '.join(run.offered)} from the worked solution. ***")
        print(f"*** For your own, this cell still needs {_sentence(waiting)}. ***")
        saved.restore(run.offered)
        run.state, run.sources, run.saved = "restored", {saved.SWITCH: None}, saved.tables_among(run.offered)
        return namespace()[last.id] if isinstance(last, ast.Name) and last.id in run.saved else None
    _say_unfinished(f"Waiting for {_sentence(waiting)}.")
    if is_own and namespace().get(saved.SWITCH):
        print(saved.YOURS_ALONE)
    if PACKAGES in waiting:
        print("Only the cells that run a live model need those packages. You can do every exercise without them.")
        print(hub.how_to_get_models(), "Then run this cell again.")
    return None


def _waits_for(needs: list[str], asked: tuple[str, ...] = ()) -> list[str]:
    """`asked` holds the results on the way here, so that cells that need each other end the search."""
    return list(dict.fromkeys(reason for need in needs for reason in _reasons(need, asked)))


def _reasons(need: str, asked: tuple[str, ...]) -> list[str]:
    if need == "data":  # it only marks the cell as one that the grader may skip
        return []
    if need == "student":
        return [] if plain_id(namespace().get("STUDENT")) else ['your id, in the line STUDENT = "" near the top']
    if need == "model":
        if kernel.under_grader():
            return ["a model, which never runs under the grader"]
        return [] if hub.models_installed() else [PACKAGES]
    if need in current_exercises():
        return [] if verdict(need).state == "passed" else [f"the exercise {need}"]
    if need in namespace():
        return []
    if need not in MAKERS or need in asked:
        return [f"the cell above that makes `{need}`"]
    maker = MAKERS[need]
    if further := _waits_for(maker.needs, (*asked, need)):
        return further
    if maker.state == "failed":
        return ["an earlier cell that could not finish"]
    cause = f" (`{maker.outdated_by}` has changed since it ran)" if maker.outdated_by else ""
    return [f"a new run of the cell above that makes `{need}`{cause}"]


def _missing_result(error: BaseException | None) -> str | None:
    is_missing = isinstance(error, NameError) and error.name in MAKERS.keys() - namespace().keys()
    return getattr(error, "name", None) if is_missing else None


def _marker_first(lines: list[str]) -> list[str]:
    """IPython finds a marker only in a cell's first line, so move it above any comments."""
    for place, line in enumerate(lines):
        if re.match(r"\s*%%needs\b", line):
            return [line.strip() + "\n", *lines[:place], *lines[place + 1 :]]
        if line.strip() and not line.lstrip().startswith("#"):
            break
    return lines


def _say_unfinished(words: str) -> None:
    UNFINISHED.append(words)
    print(words)


def _sentence(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
