"""What a lab notebook calls: `begin` at the top, `check` after each exercise, `check_all` at the end."""

import json
import os
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from biaslab.checks.attempt import Verdict, try_visible
from biaslab.checks.cases import exercises
from biaslab.errors import LabError

ANSWER_STUB = "*YOUR ANSWER HERE. Double-click this cell to edit it.*"

_lab = ""


def begin(lab: str) -> None:
    """Choose the lab's checks, set the plot style and define the %%needs marker."""
    from biaslab import needs, plots

    global _lab
    exercises(lab)
    _lab = lab
    plots.use_style()
    pd.set_option("display.width", 130, "display.max_colwidth", 90, "display.max_columns", 30)
    if shell := get_ipython():
        shell.register_magic_function(needs.needs, "cell")


def current_lab() -> str:
    if not _lab:
        raise LabError("Run the set-up cell at the top of the notebook first.")
    return _lab


def namespace() -> dict[str, Any]:
    """The notebook's variables."""
    shell = get_ipython()
    return shell.user_ns if shell else {}


def under_grader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


def _autograding() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"


def verdict(name: str) -> Verdict:
    known = exercises(current_lab())
    if name not in known:
        return Verdict("not yet", f"There is no such exercise. Give one of these names, in quotes: {', '.join(known)}.")
    return try_visible(name, namespace().get(name), known[name])


def check(name: str) -> None:
    """Try the exercise of this name on small examples, and say what to look at next. It gives no points."""
    if _autograding():
        return
    name = getattr(name, "__name__", name)
    result = verdict(name)
    if result.state == "passed":
        print(f"{name}: passed all {len(exercises(_lab)[name].cases)} examples.")
        return
    advice = "\n".join(textwrap.fill(line, 100) for line in result.advice.splitlines())
    print(f"{name}: {result.state}.\n" + textwrap.indent(f"{result.evidence}\n{advice}".strip("\n"), "  "))


def check_all() -> None:
    """Say what is still missing."""
    if _autograding():
        return
    known = exercises(current_lab())
    states = {name: verdict(name).state for name in known}
    for name, state in states.items():
        print(f"  {name.ljust(max(map(len, known)))}  {state}{' (optional)' * known[name].optional}")
    left = [name for name, state in states.items() if state != "passed" and not known[name].optional]
    print(f"\nStill to do: {', '.join(left)}." if left else "\nEvery graded exercise passes its check.")
    blank = _blank_answers()
    if blank is None:
        print("Look over the written answers yourself: search the page for YOUR ANSWER.")
    else:
        print(f"Written answers still blank, as of your last save: {blank}.")


def _blank_answers() -> int | None:
    """A kernel cannot see markdown cells, but JupyterLab and VS Code tell it which file holds them."""
    file = namespace().get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    with suppress(OSError, ValueError, KeyError):
        cells = json.loads(Path(Path(file).name).read_text(encoding="utf-8-sig"))["cells"]
        return sum("".join(cell["source"]).strip() == ANSWER_STUB for cell in cells)
    return None
