"""Run a student's function on cases, and put the first failure into words."""

import copy
import os
import re
import textwrap
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from IPython.utils.capture import capture_output

from biaslab.checks import versions
from biaslab.checks.cases import Case, Exercise, Function
from biaslab.checks.compare import as_table, difference
from biaslab.checks.plots import Drawing


@dataclass(frozen=True)
class Verdict:
    state: Literal["passed", "not started", "not yet"]
    advice: str = ""
    evidence: str = ""


class ChangedInputError(Exception):
    """In a notebook, such a function would spoil the data of every later cell."""


LONGEST_LIST = 16  # values, of those that are printed whole
NO_CODE_YET = "Write your code at the TODO, and delete the line `raise NotImplementedError`."
NO_SUCH_NAME = "Check the name's spelling, and that it has a value by then. Run the cell that defines or imports it."
NO_SUCH_LIBRARY = "Check the spelling of the import. The libraries in the set-up cell are enough for every exercise."
# These errors have nothing to do with what a case tries.
ADVICE_FOR_ERROR = {
    "NameError": NO_SUCH_NAME,
    "UnboundLocalError": NO_SUCH_NAME,
    "ImportError": NO_SUCH_LIBRARY,
    "ModuleNotFoundError": NO_SUCH_LIBRARY,
}


def try_visible(name: str, function: Function | None, exercise: Exercise) -> Verdict:
    if not callable(function):
        return Verdict("not started", f"There is no function named {name}. Run the cell that defines it.")
    for place, case in enumerate(exercise.cases):
        verdict = try_case(function, exercise, case)
        if verdict.state == "passed":
            continue
        # What is special about a case explains a failure only if the function can pass another.
        if place == 0 and case.about and not _passes_the_second(function, exercise):
            return try_case(function, exercise, replace(case, about=""))
        return verdict
    if versions.OLDER and (change := _change_in_libraries(function, exercise)):
        return Verdict("not yet", f"This works here, but the grader has newer libraries. {change}")
    return Verdict("passed")


def _change_in_libraries(function: Function, exercise: Exercise) -> str:
    """What would cost this function its points under the grader, or ''. Not every warning does."""
    noted: list[str] = []
    noting = versions.noting_warnings(function, noted)
    with versions.as_pandas_3():
        failed = [case for case in exercise.cases if try_case(noting, exercise, case).state != "passed"]
    if failed:
        try_case(noting, exercise, failed[0])
        return "In pandas 3, " + next(way for sign, way in versions.NEW_WAYS.items() if re.search(sign, str(noted)))
    removed = [warning for warning in noted if not versions.HARMLESS.search(warning)]
    return next(iter([*versions.removed_from_numpy(function), *removed]), "")


def _passes_the_second(function: Function, exercise: Exercise) -> bool:
    return any(try_case(function, exercise, case).state == "passed" for case in exercise.cases[1:2])


def try_case(function: Function, exercise: Exercise, case: Case) -> Verdict:
    try:
        got = answer_of(function, exercise, case.args)
    except NotImplementedError:
        return Verdict("not started", NO_CODE_YET)
    except (Exception, SystemExit) as error:
        advice = advice_on_error(type(error).__name__, str(error), case)
        return Verdict("not yet", advice, _listing(case.args) + _place(error, function))

    advice = advice_on_answer(got, exercise, case)
    if not advice:
        return Verdict("passed")
    values = {} if isinstance(got, Drawing) else _where_they_differ(got, case.expected)
    return Verdict("not yet", advice, _listing(case.args | values))


def answer_of(function: Function, exercise: Exercise, args: dict[str, Any]) -> Any:
    """The only step that runs the student's code. Under the grader, all the others happen in another process."""
    with silenced():
        return answer_aloud(function, exercise, args)


def answer_aloud(function: Function, exercise: Exercise, args: dict[str, Any]) -> Any:
    given = copy.deepcopy(args)
    got = exercise.run(function, given)
    got = list(got) if isinstance(got, Iterator) else got
    for name in args:
        if _is_changed(args[name], given[name]):
            raise ChangedInputError(f"Your function changed the `{name}` that it was given. Work on {name}.copy().")
    return got


def _is_changed(before: Any, after: Any) -> bool:
    """A column that is added to a table does no harm."""
    if isinstance(before, pd.DataFrame):
        return not (before.equals(after) or before.equals(after.filter(before.columns)))
    if isinstance(before, pd.Series):
        return not before.equals(after)
    if isinstance(before, np.ndarray | list | dict):
        return repr(_tidy(before)) != repr(_tidy(after))
    return False


def advice_on_error(kind: str, message: str, case: Case) -> str:
    if kind == ChangedInputError.__name__:
        return message
    raised = f"Your function raised {kind}: {message}"[:300]
    if kind == "TypeError" and "cannot be interpreted as an integer" in message and "float" in message:
        return f"{raised}\nA count must be an int. Python's round(x) gives one, and np.round(x) does not."
    if kind == "TypeError" and "from dtype('int64') to dtype('int32')" in message:
        return f"{raised}\nIn a browser, that function of numpy takes only 32-bit counts. Pass it counts.astype(int)."
    if kind == "ValueError" and "truth value of" in message:
        return (
            f"{raised}\nAn array stands where one value should: is a sum missing, here or on an earlier line? "
            "On arrays, use & and | for `and` and `or`, with brackets: (a == 1) & (b == 1). "
            "To ask whether an array was given, write `if a is not None`, and not `if a`."
        )
    return f"{raised}\n{ADVICE_FOR_ERROR.get(kind, case.about)}".strip()


def advice_on_answer(got: Any, exercise: Exercise, case: Case) -> str:
    """What to look at next, or '' for a right answer."""
    problem = problem_with(got, exercise, case)
    if problem is None:
        return ""
    advice = _likely_mistake(got, exercise, case) or f"{problem} {case.about}".strip()
    return advice or "Work this case out by hand, then compare."


def problem_with(got: Any, exercise: Exercise, case: Case) -> str | None:
    try:
        return exercise.judge(got, case.expected)
    except Exception:
        return "The answer has a shape that this check cannot read. See the docstring's example."


def _likely_mistake(got: Any, exercise: Exercise, case: Case) -> str | None:
    for wrong, message in case.mistakes:
        # A test for one mistake need not cope with every other.
        with suppress(Exception):
            if callable(wrong) and _is_no_table(got, case):
                continue  # a test of a table's rows would mistake this for something else
            if wrong(got) if callable(wrong) else exercise.judge(got, wrong) is None:
                return message
    if got is None:
        return "Your function returned None. End it with `return`: printing a value does not return it."
    with suppress(Exception):
        if isinstance(case.expected, float) and case.expected and exercise.judge(got, case.expected * 100) is None:
            return "That is a percentage. Return a share from 0 to 1."
        if difference(got, case.expected) is not None and difference(got, case.expected, places=2) is None:
            return "That looks rounded. Return the numbers in full, since later cells work with them."
    return None


def _is_no_table(got: Any, case: Case) -> bool:
    return isinstance(case.expected, pd.DataFrame) and as_table(got, case.expected.columns) is None


@contextmanager
def silenced() -> Iterator[None]:
    """Printing and warning are no faults, and nbgrader gives 0 to a cell that writes to stderr."""
    with (
        Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        capture_output(stdout=False, stderr=False),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


def _place(error: BaseException, function: Function) -> str:
    file = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"\nline {frames[-1].lineno} of your cell: {frames[-1].line}" if frames else ""


def _where_they_differ(got: Any, expected: Any) -> dict[str, Any]:
    """Of two dicts with the same keys, or two tables of the same shape, only the entries or rows that are wrong."""
    with suppress(Exception):  # the answer may be anything
        if isinstance(expected, dict) and set(got.keys()) == set(expected):
            keys = [key for key in expected if difference(got[key], expected[key]) is not None] or list(expected)
            got, expected = {key: got[key] for key in keys}, {key: expected[key] for key in keys}
        elif isinstance(expected, pd.DataFrame):
            table = as_table(got, expected.columns)
            if table is not None and table.shape == expected.shape and set(table) == set(expected):
                table = table[expected.columns]
                got, expected = _rows_not_in(table, expected), _rows_not_in(expected, table)
    return {"expected": expected, "got": got}


def _rows_not_in(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Or all of them, if there is none."""
    others = other.to_numpy().tolist()
    is_lacking = [all(difference(row, one) is not None for one in others) for row in table.to_numpy().tolist()]
    return table[is_lacking] if any(is_lacking) else table


def _listing(values: dict[str, Any]) -> str:
    lines = []
    for label, value in values.items():
        if isinstance(value, pd.DataFrame | pd.Series):
            named = isinstance(value, pd.Series) or any(value.index.names)
            text = value.to_string(index=named, max_rows=14)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            text = "[" + ",\n ".join(map(repr, value[:14])) + "]"
        elif isinstance(value, np.ndarray) and value.ndim == 1 and len(value) > LONGEST_LIST:
            first, last = (repr(_tidy(end)).strip("[]") for end in (value[:5], value[-5:]))
            text = f"[{first}, …, {last}] ({len(value)} values)"
        else:
            text = repr(_tidy(value))[:400]
        width = max(map(len, values)) + 1
        lines.append(label.ljust(width) + textwrap.indent(text, " " * width)[width:])
    return "\n".join(lines)


def _tidy(value: Any, depth: int = 3) -> Any:
    """Short, plain numbers. `depth` ends the search in an answer that holds itself."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if depth and type(value) in (list, tuple):
        return type(value)(_tidy(part, depth - 1) for part in value[:400])
    if depth and type(value) is dict:
        return {key: _tidy(part, depth - 1) for key, part in value.items()}
    return round(value, 6) if isinstance(value, float) else value
