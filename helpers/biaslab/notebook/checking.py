"""The check that a student runs on one exercise, or on their finding."""

import ast
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import pandas as pd

from biaslab.checks.attempt import Verdict, try_visible
from biaslab.checks.cases import AUDIT, Exercise, Function, audit_form
from biaslab.checks.compare import as_table, plain_table
from biaslab.checks.finding import VARIABLE, AuditForm, Form, literal_given
from biaslab.kernel import autograding, current_lab, namespace, validating
from biaslab.notebook import auditing
from biaslab.notebook.assignment import current_exercises, current_form
from biaslab.notebook.own import plain_id

# A line for each check that has failed in this kernel, and each cell that has waited or could not finish.
UNFINISHED: list[str] = []


def verdict(name: str) -> Verdict:
    known, form = current_exercises(), current_form()
    if form and name == form.name:
        return finding_verdict(form)
    if name not in known:
        return Verdict("not yet", f"There is no such exercise. Give one of these names, in quotes: {', '.join(known)}.")
    if audits := audit_form(current_lab(), name):
        return auditing.runs(audits, namespace().get(name))
    return try_visible(name, namespace().get(name), known[name])


def full_verdict(name: str) -> Verdict:
    """An audit that runs is enough for a waiting cell. To pass, it needs its scorecard too."""
    result, audits = verdict(name), audit_form(current_lab(), name)
    return auditing.last_verdict(audits, namespace()[name]) if audits and result.state == "passed" else result


def finding_verdict(form: Form | AuditForm) -> Verdict:
    """Of its form only. The grader reads the finding without running code, so it must be written out."""
    finding = namespace().get(VARIABLE)
    if finding is None or (isinstance(finding, dict) and all(value is None for value in finding.values())):
        return Verdict("not started", f"Fill in {VARIABLE}, and run its cell.")
    if not _is_written_out():
        advice = f"Type each value between {VARIABLE}'s braces: the grader reads it without running any code."
        return Verdict("not yet", advice)
    problem = form.problem(finding)
    return Verdict("not yet", problem) if problem else Verdict("passed")


def _is_written_out() -> bool:
    for source in reversed(namespace().get("In", [])):
        try:
            literal_given(ast.parse(source).body, VARIABLE)
        except (KeyError, SyntaxError):
            continue
        except ValueError:
            return False
        break
    return True


def _differs_from_audit() -> bool:
    form, student = current_form(), namespace().get("STUDENT")
    if not (isinstance(form, AuditForm) and plain_id(student) and verdict(AUDIT).state == "passed"):
        return False
    return auditing.differs_on_own_case(form, namespace()[AUDIT], student, namespace()[VARIABLE])


def passed_sign(name: str) -> str:
    """The grader looks for these words in a notebook's saved output, so they are part of the notebook's format."""
    return f"{name}: passed all"


def failed_sign(name: str) -> str:
    return f"{name}: not "  # started, or yet


def check(name: str) -> None:
    """Try the exercise of this name on small examples, and say what to look at next. It gives no points.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> check("type1_error")
    type1_error: not started.
      There is no function named type1_error. Run the cell that defines it.
    """
    if autograding():
        return
    name = getattr(name, "__name__", name)
    result = verdict(name)
    if result.state == "passed" and name not in current_exercises():
        print(f"{name}: your finding has the right form. Whether it is right, only the grader knows.")
        if _differs_from_audit():
            print(f"But it is not what your `{AUDIT}` finds on your case. Compare the two, key by key.")
        return
    audits = audit_form(current_lab(), name)
    if result.state == "passed" and audits:
        result = auditing.judge(audits, namespace()[name])
    if result.state == "passed":
        tried = "the rows of its scorecard" if audits else f"{len(current_exercises()[name].cases)} examples"
        print(f"{passed_sign(name)} {tried}.")
        return
    UNFINISHED.append(f"{name}: {result.state}.")
    advice = "\n".join(textwrap.fill(line, 100) for line in result.advice.splitlines())
    details = textwrap.indent(f"{result.evidence}\n{advice}".strip("\n"), "  ")
    # nbgrader's Validate button takes a cell for passed unless it raises, or writes to stderr.
    is_graded = name in current_exercises() and not current_exercises()[name].optional
    print(f"{name}: {result.state}.\n{details}", file=sys.stderr if validating() and is_graded else sys.stdout)


@contextmanager
def plain_answers(names: set[str]) -> Iterator[None]:
    """Meanwhile, the exercises among these names get copies of their tables, and return any table as a plain frame.

    A check accepts a table in many forms, and a supplied cell is written for one.
    """
    known = current_exercises()
    own = {name: namespace()[name] for name in names & known.keys() if callable(namespace().get(name))}
    plain = {name: _with_plain_tables(function, known[name]) for name, function in own.items()}
    namespace().update(plain)
    try:
        yield
    finally:
        namespace().update({name: own[name] for name in own if namespace().get(name) is plain[name]})


def _with_plain_tables(function: Function, exercise: Exercise) -> Function:
    layouts = [list(case.expected.columns) for case in exercise.cases if isinstance(case.expected, pd.DataFrame)]

    @wraps(function)
    def plain(*args: Any, **keywords: Any) -> Any:
        answer = function(*(arg.copy() if isinstance(arg, pd.DataFrame) else arg for arg in args), **keywords)
        if not layouts:
            return answer
        if all(layout == layouts[0] for layout in layouts):
            return plain_table(answer, *layouts[0])
        return as_table(answer, ())  # its columns depend on its arguments

    return plain
