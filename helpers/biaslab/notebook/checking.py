"""The check that a student runs on one exercise, or on their finding."""

import ast
import textwrap

from biaslab.checks.attempt import Verdict, try_visible
from biaslab.checks.finding import VARIABLE, Form, literal_given
from biaslab.kernel import autograding, namespace
from biaslab.notebook.assignment import current_exercises, current_form

# A line for each check that has failed in this kernel, and each cell that has waited or could not finish.
UNFINISHED: list[str] = []


def verdict(name: str) -> Verdict:
    known, form = current_exercises(), current_form()
    if form and name == form.name:
        return finding_verdict(form)
    if name not in known:
        return Verdict("not yet", f"There is no such exercise. Give one of these names, in quotes: {', '.join(known)}.")
    return try_visible(name, namespace().get(name), known[name])


def finding_verdict(form: Form) -> Verdict:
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


def passed_sign(name: str) -> str:
    """The grader looks for these words in a notebook's saved output, so they are part of the notebook's format."""
    return f"{name}: passed all"


def check(name: str) -> None:
    """Try the exercise of this name on small examples, and say what to look at next. It gives no points."""
    if autograding():
        return
    name = getattr(name, "__name__", name)
    result = verdict(name)
    if result.state == "passed" and name not in current_exercises():
        print(f"{name}: your finding has the right form. Whether it is true, only the grader knows.")
        return
    if result.state == "passed":
        print(f"{passed_sign(name)} {len(current_exercises()[name].cases)} examples.")
        return
    UNFINISHED.append(f"{name}: {result.state}.")
    advice = "\n".join(textwrap.fill(line, 100) for line in result.advice.splitlines())
    print(f"{name}: {result.state}.\n" + textwrap.indent(f"{result.evidence}\n{advice}".strip("\n"), "  "))
