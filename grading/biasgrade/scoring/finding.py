"""Mark a student's finding against the truth of their sealed case. None of their code is run for this."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import ExerciseMark
from biasgrade.lab.scheme import Scheme
from biasgrade.lab.sealed import Key
from biasgrade.running.statements import definition_of, statements
from biaslab.checks.cases import finding_form
from biaslab.checks.finding import VARIABLE, literal_given
from biaslab.notebook.own import plain_id
from biaslab.notebook.sealed import SEEN_TYPE, SOLUTION_CASE, case_number

NOT_REPORTED = "You reported no finding."
NO_AUDIT = "A finding counts only beside an `audit` that runs."
WRITTEN_CHARACTERS = 500


@dataclass
class MarkedFinding:
    mark: ExerciseMark
    written: str  # the finding, as text
    flags: list[Flag] = field(default_factory=list)


def student_id(notebook: NotebookNode) -> str:
    """What the notebook gives STUDENT, or ''."""
    with suppress(KeyError, ValueError):
        return plain_id(literal_given(_setting(notebook, "STUDENT"), "STUDENT"))
    return ""


def mark_finding(notebook: NotebookNode, scheme: Scheme, name: str, key: Key, counts: bool = True) -> MarkedFinding:
    """Where it is not certain which case the student audited, or what they found, there is no score."""
    student, seen = student_id(notebook), _case_seen(notebook)
    try:
        finding, set_again = _finding_that_counts(notebook, name)
    except ValueError:
        unread = _no_score(Flag(Kind.FINDING_UNREADABLE, parts=[name]), "")
        if student and not (seen and seen["deal"] != key.deal):
            truth_told = _truth_in_words(key, case_number(student, scheme.name, len(key.truths)))
            points = _points_in_words(key, scheme.findings[name]) if counts else NO_AUDIT
            unread.mark["for_marker"] = f"{truth_told}\n{points}"
        return unread
    written = "" if finding is None else repr(finding)[:WRITTEN_CHARACTERS]
    if not student or (seen and seen["deal"] != key.deal):
        if finding is None:
            return MarkedFinding({"score": 0, "failed": [], "advice": NOT_REPORTED}, written)
        if seen and student:
            return _no_score(Flag(Kind.OTHER_DEAL, seen=str(seen["deal"])[:20], deal=key.deal, parts=[name]), written)
        return _no_score(Flag(Kind.NO_STUDENT, parts=[name]), written)

    number = case_number(student, scheme.name, len(key.truths))
    missed = key.missed(finding or {}, number)
    advice = f"You reported `{written}`." if finding else NOT_REPORTED
    advice += f"\n{_truth_in_words(key, number)}"
    score = round(scheme.findings[name] * key.share_earned(finding or {}, number), 2)
    if finding and not counts:
        score, missed, advice = 0, list(key.shares), f"{NO_AUDIT} {advice}"
    marked = MarkedFinding({"score": score, "failed": [f"`{part}`" for part in missed], "advice": advice}, written)

    form = finding_form(scheme.name)
    if set_again:
        marked.flags.append(Flag(Kind.FINDING_SET_AGAIN, parts=[name]))
    if number == SOLUTION_CASE:
        marked.flags.append(Flag(Kind.SOLUTIONS_ID, parts=[name]))
    if seen and seen["case"] != number:
        marked.flags.append(Flag(Kind.OTHER_CASE, seen=seen["case"], case=number, parts=[name]))
    if finding and missed and not seen:
        marked.flags.append(Flag(Kind.DEAL_NOT_SHOWN, parts=[name]))
    if finding and missed and form and form.problem(finding):
        marked.flags.append(Flag(Kind.FINDING_MALFORMED, parts=[name]))
    return marked


def _truth_in_words(key: Key, number: int) -> str:
    truth = key.truths[number]
    heading = f"The data of sealed case {number} support" if truth.supported else f"The truth of sealed case {number}"
    right = ", ".join(f"`{part}` {words}" for part, words in truth.in_words.items())
    return f"{heading}: {right}.\n{truth.explanation}"


def _points_in_words(key: Key, points: float) -> str:
    each = ", ".join(f"`{part}` {points * share / sum(key.shares.values()):.3g}" for part, share in key.shares.items())
    return f"A wrong verdict earns nothing. A right one earns all {points:g} points, unless it reports a bias: {each}."


def _no_score(why: Flag, written: str) -> MarkedFinding:
    advice = f"The grader gave no score, so a marker must ({why})."
    return MarkedFinding({"score": None, "failed": [], "advice": advice}, written, [why])


def _finding_that_counts(notebook: NotebookNode, name: str) -> tuple[dict[Any, Any] | None, bool]:
    """The one above its check, if that is filled in, and whether a later cell makes it another."""
    checks = [at for at, cell in enumerate(notebook.cells) if cell.source.strip() == f'check("{name}")']
    own = _finding(NotebookNode(cells=notebook.cells[: checks[0]])) if checks else None
    if own is None:
        return _finding(notebook), False
    with suppress(ValueError):
        return own, _finding(notebook) != own
    return own, True


def _finding(notebook: NotebookNode) -> dict[Any, Any] | None:
    """The last that is filled in, or None. Raises ValueError if there is one that cannot be read."""
    setting = _setting(notebook, VARIABLE)
    if not setting and any(definition_of(VARIABLE).search(cell.source) for cell in notebook.cells):
        raise ValueError("it has a syntax error, or stands in a text cell")
    while setting:
        try:
            finding = literal_given(setting[-1:], VARIABLE)
        except KeyError:
            raise ValueError("code changes it") from None
        if not isinstance(finding, dict):
            raise ValueError("it is no dict")
        if any(value is not None for value in finding.values()):
            return finding
        setting.pop()
    return None


def _setting(notebook: NotebookNode, variable: str) -> list[ast.stmt]:
    """The statements that set this variable, or a part of it, or call one of its methods for the effect."""
    found = []
    for statement in statements(notebook)[0]:
        is_method_call = variable in statement.names.acts_on and statement.code.startswith(f"{variable}.update(")
        if variable in statement.names.assigns or is_method_call:
            found += ast.parse(statement.code).body
    return found


def _case_seen(notebook: NotebookNode) -> dict[str, Any] | None:
    """What the lab's own cell showed. A student may go on to look at other ids' cases."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            match output.get("data", {}).get(SEEN_TYPE):
                case {"deal": str(deal), "case": int(case)}:
                    return {"deal": deal, "case": case}
    return None
