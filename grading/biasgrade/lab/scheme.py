"""A marking scheme: all that the grader needs to know of a lab as it was set. It outlives the master."""

import json
import pickle
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import import_module

from nbformat import NotebookNode

from biasgrade.lab.hidden import public_cases_of
from biasgrade.lab.master import Lab, Question
from biasgrade.lab.notebooks import solution_notebook, student_notebook
from biasgrade.lab.sealed import Key, key_of, public_audit_cases, read_key
from biaslab.checks import Case, Exercise, codec, exercises
from biaslab.checks.cases import AUDIT
from biaslab.errors import LabError

FORMAT = 3
NOT_FOR_STUDENTS = {"answer", "rubric", "solution_only"}


@dataclass(frozen=True, eq=False)
class Scheme:
    name: str
    release: str  # its id; empty where an earlier kit, which gave none, made it
    title: str
    setup: str
    exercises: dict[str, float]
    cases: dict[str, str]  # each exercise's hidden cases, encoded
    questions: dict[str, Question]
    prose: dict[str, str]  # the lab's own text cells, each with the name of the question that it asks, or ''
    code: list[str]  # the code cells that the lab supplies
    hand_in: str  # the module that describes what else a notebook holds, or ''
    hand_in_columns: list[str]
    takes_reports: bool
    findings: dict[str, float] = field(default_factory=dict)  # the points for the sealed case, if there is one
    key: Key | None = None
    solved: list[str] = field(default_factory=list)  # the solution's exercises, which honest work may well resemble
    starters: list[str] = field(default_factory=list)  # the same cells as students get them

    @property
    def number(self) -> int:
        return int(self.name[:2])

    @property
    def points(self) -> float:
        return round(sum(self.parts.values()), 2)

    @property
    def autograded(self) -> dict[str, float]:
        return self.exercises | self.findings

    @property
    def parts(self) -> dict[str, float]:
        """The points of each exercise, finding and question."""
        return self.autograded | {name: question.points for name, question in self.questions.items()}

    @property
    def checks(self) -> dict[str, Exercise]:
        return exercises(self.name)

    @cached_property
    def hidden(self) -> dict[str, list[Case]]:
        return {name: codec.decode(text) for name, text in self.cases.items()}

    @cached_property
    def hidden_inputs(self) -> dict[str, bytes]:
        """All of the hidden cases that a student's process may see. Pickled tables load many times faster."""
        return {name: pickle.dumps([case.args for case in cases]) for name, cases in self.hidden.items()}

    def worth(self, part: str) -> float:
        """Any name that is no part's stands for the whole lab."""
        return self.parts.get(part, self.points)

    def line_points(self, part: str) -> list[float]:
        return [line.points for line in self.questions[part].lines] if part in self.questions else []

    def scores_like(self, other: "Scheme") -> bool:
        return (self.autograded, self.cases, self.key) == (other.autograded, other.cases, other.key)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "scheme": asdict(self)}) + "\n"


def read_scheme(text: str | bytes) -> Scheme:
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        raise LabError("This marking scheme was written by a newer Bias Lab. Update the kit to open it.")
    fields = stored["scheme"]
    if stored["format"] == 1:
        del fields["edition"]
        fields["release"] = ""
    fields["questions"] = {name: Question(**question) for name, question in fields["questions"].items()}
    if fields.get("key"):
        fields["key"] = read_key(fields["key"])
    return Scheme(**fields)


def supplied_code(cells: list[NotebookNode]) -> list[str]:
    """The code cells of a built notebook, less the exercises' own."""
    return [cell.source for cell in cells if cell.cell_type == "code" and not cell.id.endswith("-code")]


def public_scheme(lab: Lab) -> Scheme:
    """With the repository's own hidden and sealed cases."""
    cases = {name: public_cases_of(lab.name, name) for name in lab.plain_exercises}
    if lab.has_audit:
        cases[AUDIT] = public_audit_cases(lab.name)
    return scheme_of(lab, cases, key_of(lab.name) if lab.findings else None)


def scheme_of(lab: Lab, cases: dict[str, str], key: Key | None) -> Scheme:
    texts = [cell for cell in lab.cells if cell.cell_type != "code" and not NOT_FOR_STUDENTS & cell.metadata.keys()]
    worked = [cell for cell in solution_notebook(lab).cells if cell.cell_type == "code"]
    return Scheme(
        name=lab.name,
        release=lab.release,
        title=lab.title,
        setup=lab.setup,
        exercises=lab.exercises,
        cases=cases,
        questions=lab.questions,
        prose={cell.source: cell.metadata.get("question", "") for cell in texts},
        code=supplied_code(worked),
        hand_in=lab.hand_in,
        hand_in_columns=list(import_module(lab.hand_in).COLUMNS) if lab.hand_in else [],
        takes_reports=lab.takes_reports,
        findings=lab.findings,
        key=key,
        solved=[cell.source for cell in worked if cell.id.endswith("-code")],
        starters=[cell.source for cell in student_notebook(lab).cells if cell.id.endswith("-code")],
    )
