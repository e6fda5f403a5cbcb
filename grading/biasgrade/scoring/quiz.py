"""What one student's quiz asks of their code, and the answers, which come from running it confined.

The whole class is asked about one exercise, on inputs of one shape. Where a student's is blank, broken or too long,
the next exercise serves, and at last the lab's own description of the first.
"""

import re
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any

from nbformat import NotebookNode

from biasgrade.lab.judge import Returned
from biasgrade.lab.scheme import Scheme
from biasgrade.running.process import Conditions
from biasgrade.running.session import Session, UngradableError
from biasgrade.running.statements import statements_in
from biasgrade.scoring.cells import code_cell
from biasgrade.scoring.finding import student_id
from biasgrade.scoring.quiz_listing import changed_lines, fits_on_paper, heading, listing, with_line
from biasgrade.scoring.quiz_values import ANSWER_VALUES, INPUT_VALUES, fits, is_neat, is_small, leaves, shown, varied
from biaslab.checks import Case, codec
from biaslab.checks.attempt import problem_with
from biaslab.checks.cases import AUDIT, audit_form, call
from biaslab.errors import LabError
from biaslab.notebook.sealed import Deal, case_number, deal_file

Args = dict[str, Any]
TRIAL_DRAWS, CLASS_DRAWS = 20, 600
MUTANTS, OPEN_CASES = 12, 6  # tried for one student
# Stands in for the exercise in the worker, so that one worker can try many versions, each exactly as it is printed.
RUNNER = """def {name}(listing, *args):
    variables = dict(globals())
    del variables["{name}"]
    exec(listing, variables)
    return variables["{name}"](*args)"""


@dataclass(frozen=True, eq=False)
class Topic:
    scheme: Scheme
    name: str  # of the exercise
    solution: str
    shape: Args  # a visible case's


def questions(notebook: NotebookNode, scheme: Scheme, working: list[str], place: int, conditions: Conditions) -> Args:
    """`working` names the exercises that earned points. `place`, in the class, picks the input."""
    rng, topics = Random(f"{scheme.cases} {place}"), _topics(scheme, conditions)
    own = (_on_own_code(notebook, topic, place, rng, conditions) for topic in topics if topic.name in working)
    asked = next(filter(None, own), None) or _on_supplied_example(topics[0], place, conditions)
    return asked | {"audit": _own_finding(notebook, scheme, rng, conditions)}


def _run(scheme: Scheme, name: str, calls: Iterable[tuple[str, Args]], conditions: Conditions) -> list[Any]:
    """What each listing returns on its arguments, or None."""
    cases = [Case({"the listing": code} | args, None) for code, args in calls]
    runner, answers = statements_in(RUNNER.format(name=name)), None
    only_these = replace(scheme, cases={name: codec.encode(cases)})
    with suppress(UngradableError), closing(Session(only_these, runner, runner, conditions)) as session:
        answers = session.answers(name, hidden=True)
    if not isinstance(answers, list):
        return [None] * len(cases)
    return [answer.value if isinstance(answer, Returned) else None for answer in answers]


@cache
def _topics(scheme: Scheme, conditions: Conditions) -> list[Topic]:
    """The exercises that can be done by hand, each with a full and varied case. The one worth most comes first."""
    worked = NotebookNode(cells=[code_cell(source) for source in scheme.code + scheme.solved])
    found = []
    for name, points in scheme.exercises.items():
        exercise, solution = scheme.checks[name], listing(worked, scheme, name)
        if exercise.run is not call or not fits_on_paper(solution):
            continue
        shapes = [case.args for case in exercise.cases if is_small(case.args)]
        draws = [_draws(scheme, name, shape, TRIAL_DRAWS) for shape in shapes]
        answers = iter(_run(scheme, name, [(solution, args) for own in draws for args in own], conditions))
        neat = [list(filter(is_neat, [next(answers) for _ in own])) for own in draws]
        variety = [len({str(shown(answer)) for answer in own}) for own in neat]
        if any(variety):
            best = max(range(len(shapes)), key=lambda at: variety[at] * len(leaves(shapes[at])))
            is_varied = variety[best] > 3 and len(neat[best]) >= TRIAL_DRAWS / 3
            found.append((is_varied, points, Topic(scheme, name, solution, shapes[best])))
    if not found:
        raise LabError(
            f"No exercise of {scheme.name} can be done by hand. A quiz needs one whose visible checks have a case of "
            f"at most {INPUT_VALUES} values, with an answer that takes no root, logarithm or chance."
        )
    return [topic for *_, topic in sorted(found, key=lambda one: one[:2], reverse=True)]


def _draws(scheme: Scheme, name: str, shape: Args, count: int) -> list[Args]:
    """All differ, and none is a case of the lab's. The hidden cases are the seed, so no student can foresee them."""
    rng = Random(scheme.cases[name])
    taken = {codec.encode([Case(case.args, None)]) for case in [*scheme.hidden[name], *scheme.checks[name].cases]}
    drawn = dict.fromkeys(codec.encode([Case(varied(shape, rng), None)]) for _ in range(count))
    return [codec.decode(text)[0].args for text in drawn if text not in taken]


@cache
def _inputs(topic: Topic, conditions: Conditions) -> list[tuple[Args, Any]]:
    """Each with its right answer."""
    draws = _draws(topic.scheme, topic.name, topic.shape, CLASS_DRAWS)
    answers = _run(topic.scheme, topic.name, [(topic.solution, args) for args in draws], conditions)
    return [(args, answer) for args, answer in zip(draws, answers, strict=True) if is_neat(answer)]


def _on_own_code(notebook: NotebookNode, topic: Topic, place: int, rng: Random, conditions: Conditions) -> Args | None:
    code = listing(notebook, topic.scheme, topic.name)
    if not fits_on_paper(code):
        return None
    inputs, changes = _inputs(topic, conditions), list(changed_lines(code))
    args, right = inputs[place % len(inputs)]
    changes = rng.sample(changes, min(len(changes), MUTANTS))
    versions = [code, *(with_line(code, *change) for change in changes)]
    own, *others = _run(topic.scheme, topic.name, [(version, args) for version in versions], conditions)
    if own is None or not fits(own, ANSWER_VALUES):
        return None
    exercise, case = topic.scheme.checks[topic.name], Case(args, right)
    if problem_with(own, exercise, case) is None:
        right = own  # in the student's layout, so that the key notes no difference
    usable = [
        (change, other)
        for change, other in zip(changes, others, strict=True)
        if other is not None and fits(other, ANSWER_VALUES) and shown(other) not in (shown(own), shown(right))
        if problem_with(other, exercise, case) is not None
    ]
    if not usable:
        return None
    # A change that moves a value asks more than one that only moves a label.
    (number, line), other = max(usable, key=lambda one: (shown(leaves(one[1])) != shown(leaves(own)), is_neat(one[1])))
    asked = {"exercise": topic.name, "code": code, "inputs": [_shown_args(args)], "line": number, "changed": line}
    return asked | {"answers": [shown(own), shown(other)], "right": shown(right)}


def _on_supplied_example(topic: Topic, place: int, conditions: Conditions) -> Args:
    inputs = _inputs(topic, conditions)
    pair = [inputs[at % len(inputs)] for at in (place, -1 - place)]
    cell = next(cell for cell in topic.scheme.solved if re.search(rf"^def {topic.name}\b", cell, re.M))
    asked = {"exercise": topic.name, "code": heading(cell, topic.name), "line": None}
    return asked | {"inputs": [_shown_args(args) for args, _ in pair], "answers": [shown(right) for _, right in pair]}


def _shown_args(args: Args) -> Args:
    return {name: shown(value, is_input=True) for name, value in args.items()}


def _own_finding(notebook: NotebookNode, scheme: Scheme, rng: Random, conditions: Conditions) -> Args | None:
    """Only an alarm has an interval. So where their sealed case raises none, some open cases are tried."""
    form, code = audit_form(scheme.name, AUDIT), listing(notebook, scheme, AUDIT)
    if not (form and code):
        return None
    deal, student = Deal(deal_file(scheme.name, scheme.release)), student_id(notebook)
    tables = {"your sealed case": deal.case(case_number(student, scheme.name, deal.size))} if student else {}
    opened = list(enumerate(deal.open_cases()))
    biased = [(number, case) for number, case in opened if case.expected["truth"]["size"] is not None]
    for number, case in rng.sample(biased, min(len(biased), OPEN_CASES)):
        tables[f"open case {number}"] = case.args["table"]
    answers = _run(scheme, AUDIT, [(code, {"table": table}) for table in tables.values()], conditions)
    for case_name, finding in zip(tables, map(form.read, answers), strict=True):
        if finding and "size" in finding and 1e-4 < finding["size"][1] - finding["size"][0] < 10**4:
            return {"case": case_name, "finding": finding}
    return None
