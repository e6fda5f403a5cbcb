"""All that the grader makes of one notebook: its scores, its written answers, its flags and the marker's copy."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import Proposal
from biasgrade.lab.scheme import Scheme
from biasgrade.running.autograde import Result
from biasgrade.running.statements import statements_in
from biasgrade.scoring.marker_notebook import marker_notebook
from biasgrade.scoring.pictures import Pictures, in_text_cells, lift
from biasgrade.scoring.scorer import Scorer
from biaslab.checks.hand_in import Description
from biaslab.notebook.answers import Answer, Writing, find_answers, words_of
from biaslab.notebook.saved import BANNER

NEAR_COPY = 0.5


@dataclass
class Assessment:
    result: Result
    answers: dict[str, str]  # to the questions, and the finding as text
    blank: list[str]  # the questions that get 0 with no marker
    pictures: Pictures  # in the answers
    figures: dict[str, str]  # for each question on the student's own slice, the right ones
    description: Description
    name_used: str
    own_cells: list[str]  # the code that the lab did not supply
    for_marker: NotebookNode


def assess(
    text: str, scheme: Scheme, scorer: Scorer, has_report: bool = False, proposal: Proposal | None = None
) -> Assessment | Flag:
    """`text` is the notebook, normalised. A flag says why it has no score."""
    notebook = json.loads(text, object_hook=NotebookNode)
    scored = scorer.score(scheme.name, text if scheme.hand_in else _without_figures(notebook))
    if isinstance(scored, Flag):
        return scored
    result = Result(scored["exercises"], scored["notes"], scored["flags"])
    description = Description(scored["facts"], scored["lacking"], scored["holds_work"], scored.get("plan", {}))
    if description.plan or proposal:
        told_first = {"plan_changes": against_proposal(description.plan, proposal)}
        description = replace(description, facts=told_first | description.facts)
    findings, figures, student = scored["findings"], scored["figures"], scored["student"]

    writing = writing_in(notebook, scheme)
    result.flags += _notebook_flags(notebook, description) + _answer_flags(writing, scheme)
    if unfinished := _unfinished_above_figures(notebook, result):
        result.flags.append(Flag(Kind.FIGURES_WITHOUT_CODE, parts=unfinished))
    # A blank is an automatic 0 only where nothing else in the hand-in could be the answer.
    may_be_elsewhere = writing.stray or description.holds_work or has_report
    blank = [name for name, one in writing.answers.items() if one.cells and not one.text and not may_be_elsewhere]

    told = [f"{key}: {value}" for key, value in description.facts.items() if value]
    told += map(str, result.notes + result.flags)
    if has_report:
        told.append(f"{Flag(Kind.ALSO_A_REPORT)}: see report.html")
    for_marker = marker_notebook(notebook, scheme, result.exercises, writing.answers, blank, figures, told)
    own = [cell.source for cell in notebook.cells if cell.cell_type == "code" and cell.source not in scheme.code]
    texts = {name: answer.text for name, answer in writing.answers.items()} | findings
    pictures = in_text_cells(notebook.cells[at] for answer in writing.answers.values() for at in answer.cells)
    return Assessment(result, texts, blank, pictures, figures, description, student, own, for_marker)


def _without_figures(notebook: NotebookNode) -> str:
    """They are most of its size, and only a lab that takes screenshots looks at any."""
    cells = [dict(cell) for cell in notebook.cells]
    for cell in cells:
        if cell["cell_type"] == "code":
            cell["outputs"] = [output for output in cell["outputs"] if "image/png" not in output.get("data", {})]
    return json.dumps({**notebook, "cells": cells})


def writing_in(notebook: NotebookNode, scheme: Scheme) -> Writing:
    """In its text, a name stands in for each of the student's pictures."""
    cells = [dict(cell) for cell in notebook.cells]
    for cell in cells:
        if cell["cell_type"] != "code" and cell["source"] not in scheme.prose:
            cell["source"], _ = lift(cell["source"], cell.get("attachments"))
    found = find_answers(cells, scheme.prose, scheme.code)
    return Writing({name: found.answers.get(name, Answer()) for name in scheme.questions}, found.stray)


def against_proposal(plan: Mapping[str, str], proposal: Proposal | None) -> str:
    """The proposal is the first plan that the student handed in. The folder keeps it, out of their reach."""
    if proposal is None:
        return "no earlier plan is on record: this hand-in is the proposal, or there was none"
    first, which = proposal["plan"], f"the proposal, graded on {proposal['date']}"
    if proposal["had_results"]:
        which += ", which ALREADY HELD RESULTS"
    changes = [
        f"{key} was {old}, and is {plan.get(key, 'missing')}" for key, old in first.items() if plan.get(key) != old
    ]
    return f"CHANGED since {which}: {'; '.join(changes)}" if changes else f"the plan is that of {which}"


def _unfinished_above_figures(notebook: NotebookNode, result: Result) -> list[str]:
    """The exercises that earned nothing, though a figure that rests on them stands in the saved output."""
    rests_on = {name: {name} for name, mark in result.exercises.items() if mark["score"] == 0}
    found = set[str]()
    for cell in notebook.cells if rests_on else []:
        if cell.cell_type == "code":
            names = [statement.names for statement in statements_in(cell.source)]
            unfinished = {name for one in names for used in one.uses for name in rests_on.get(used, ())}
            if unfinished:
                rests_on |= {made: unfinished for one in names for made in one.assigns}
            if any("image/png" in output.get("data", {}) for output in cell.outputs):
                found |= unfinished
    return [name for name in result.exercises if name in found]


def _notebook_flags(notebook: NotebookNode, description: Description) -> list[Flag]:
    code, flags = [cell for cell in notebook.cells if cell.cell_type == "code"], []
    if not any(cell.execution_count or cell.outputs for cell in code):
        flags.append(Flag(Kind.NEVER_RUN))
    if any(BANNER in output.get("text", "") for cell in code for output in cell.outputs):
        flags.append(Flag(Kind.SAVED_RESULTS))
    return flags + [Flag(Kind.LACKING, fact=fact, value=description.facts[fact]) for fact in description.lacking]


def _answer_flags(writing: Writing, scheme: Scheme) -> list[Flag]:
    answers = writing.answers.items()
    about = {
        Kind.QUESTION_NOT_FOUND: [name for name, answer in answers if not answer.cells],
        Kind.BLANK_WITH_STRAY_TEXT: [name for name, answer in answers if writing.stray and not answer.text],
        Kind.NEAR_MODEL_ANSWER: [
            name for name, answer in answers if _likeness(answer.text, scheme.questions[name].answer) >= NEAR_COPY
        ],
    }
    return [Flag(kind, parts=names) for kind, names in about.items() if names]


def _likeness(text: str, other: str) -> float:
    """The share of `other`'s runs of four words that are also in `text`."""
    theirs = _runs_of_four(other)
    return len(_runs_of_four(text) & theirs) / max(len(theirs), 1)


@lru_cache(maxsize=64)  # the model answers are the same for the whole class
def _runs_of_four(text: str) -> set[tuple[str, ...]]:
    words = words_of(text)
    return {tuple(words[start : start + 4]) for start in range(len(words) - 3)}
