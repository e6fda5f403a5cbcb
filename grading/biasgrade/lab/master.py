"""Read a lab's master. docs/authors.md describes the format."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode

from biasgrade.lab import placeholders
from biasgrade.lab.placeholders import GRADED_ROLES
from biasgrade.lab.rubric import LINE, RubricLine, lines_of
from biaslab.checks import exercises
from biaslab.checks.cases import finding_form
from biaslab.checks.finding import VARIABLE, Form, literal_given
from biaslab.errors import LabError
from biaslab.kernel import PUBLIC
from biaslab.paths import kit_path

TOTAL_POINTS = 100
ID_LINE = 'STUDENT = ""'
REPLIES_HAND_IN = "biaslab.jobs.hand_in"  # what `replies=true` in a master is short for


@dataclass(frozen=True)
class Question:
    """A written question: what is asked, the model answer and the rubric, all in markdown."""

    points: float
    text: str
    answer: str
    rubric: str

    @property
    def heading(self) -> str:
        return self.text.splitlines()[0].lstrip("# ")

    @property
    def lines(self) -> list[RubricLine]:
        return lines_of(self.rubric)

    @property
    def rubric_remarks(self) -> str:
        """What the rubric says beside its lines."""
        return LINE.sub("", self.rubric).strip()


@dataclass(frozen=True)
class Lab:
    path: Path
    release: str = PUBLIC

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def _all_cells(self) -> list[NotebookNode]:
        text = self.path.read_text(encoding="utf-8-sig")
        refuse_conflict(text, self.path.name)
        cells = jupytext.reads(text, fmt="py:percent").cells
        self._validate(cells)
        for cell in cells:
            if "setup" in cell.metadata:
                cell.source = re.sub(r"(?m)^begin\([^)]*\)", f'begin("{self.name}", release="{self.release}")', cell.source)
        placeholders.fill_in(cells, self.path.name)
        return list(cells)

    @cached_property
    def cells(self) -> list[NotebookNode]:
        """What the notebooks are made from, with points and numbers filled in."""
        return [cell for cell in self._all_cells if "notes" not in cell.metadata]

    @property
    def notes(self) -> str:
        """For the teacher. No notebook holds them."""
        return "\n\n".join(cell.source for cell in self._all_cells if "notes" in cell.metadata)

    @property
    def title(self) -> str:
        return str(self.cells[0].source.splitlines()[0].lstrip("# "))

    @property
    def points(self) -> int:
        return TOTAL_POINTS

    @property
    def _setup_cell(self) -> NotebookNode:
        return next(cell for cell in self.cells if "setup" in cell.metadata)

    @property
    def setup(self) -> str:
        return str(self._setup_cell.source)

    @property
    def hand_in(self) -> str:
        """The module that describes what a notebook holds beside code and answers, or ''."""
        marks = self._setup_cell.metadata
        return str(marks.get("hand_in", REPLIES_HAND_IN if marks.get("replies") else ""))

    @property
    def takes_reports(self) -> bool:
        """A PDF or LaTeX report may be handed in, in place of the notebook."""
        return bool(self._setup_cell.metadata.get("reports"))

    @property
    def time(self) -> str:
        return self._opening("Time")

    @property
    def prerequisites(self) -> str:
        return self._opening("You need")

    def _opening(self, label: str) -> str:
        found = re.search(rf"\*\*{label}:\*\* (.*?)\.(\s|$)", " ".join(self.cells[0].source.split()))
        if not found:
            raise LabError(f"{self.path.name}: the first cell needs a sentence that begins **{label}:**.")
        return found[1]

    @property
    def exercises(self) -> dict[str, float]:
        """The points of each graded exercise. Optional ones have none, and are left out."""
        return {
            name: cell.metadata.points for name, cell in marked(self.cells, "exercise").items() if cell.metadata.points
        }

    @property
    def findings(self) -> dict[str, float]:
        """The points of the finding on the sealed case, if the lab has one."""
        return {name: cell.metadata.points for name, cell in marked(self.cells, "finding").items()}

    @property
    def form(self) -> Form:
        form = finding_form(self.name)
        if form is None or list(self.findings) != [form.name]:
            raise LabError(f"{self.path.name}: its one finding needs a FORM of that name, in its visible checks.")
        return form

    @property
    def solution_finding(self) -> Any:
        return literal_given(ast.parse(marked(self.cells, "finding")[self.form.name].source).body, VARIABLE)

    @property
    def questions(self) -> dict[str, Question]:
        answers, rubrics = marked(self.cells, "answer"), marked(self.cells, "rubric")
        return {
            name: Question(cell.metadata.points, cell.source, answers[name].source, rubrics[name].source)
            for name, cell in marked(self.cells, "question").items()
        }

    def _validate(self, cells: list[NotebookNode]) -> None:
        def require(condition: object, message: str) -> None:
            if not condition:
                raise LabError(f"{self.path.name}: {message}")

        graded = [cell for cell in cells if GRADED_ROLES & cell.metadata.keys()]
        names = [cell.metadata[role] for cell in graded for role in GRADED_ROLES & cell.metadata.keys()]
        require(len(set(names)) == len(names), "two exercises or questions share a name. Rename one.")
        for name, cell in zip(names, graded, strict=True):
            require("points" in cell.metadata, f"{name} has no points. Add points=N to its cell's first line.")
        total = sum(cell.metadata.points for cell in graded)
        require(total == TOTAL_POINTS, f"the points add up to {total:g}. Change them so that they make {TOTAL_POINTS}.")
        require(sum("setup" in cell.metadata for cell in cells) == 1, "mark exactly one cell with setup=true.")

        for before, cell in pairwise(cells):
            if "finding" in cell.metadata:
                require(before.cell_type == "markdown" and not before.metadata, "plain prose must introduce a finding.")
                require(
                    any(ID_LINE in one.source.splitlines() for one in cells), f"a finding needs the line {ID_LINE}."
                )

        checks = exercises(self.name)
        for name, cell in marked(cells, "exercise").items():
            require(re.search(rf"^def {name}\(", cell.source, re.M), f"the cell of {name} must define that function.")
            require("# BEGIN SOLUTION" in cell.source, f"put the answer to {name} between # BEGIN and # END SOLUTION.")
            require(name in checks, f"{name} has no visible check. Add it to biaslab/checks/labs/{self.path.name}.")
            optional = not cell.metadata.points
            require(checks[name].optional == optional, f"the check of {name} should have optional={optional}.")
        for name in checks.keys() - marked(cells, "exercise").keys():
            require(False, f"there is a check for {name}, but no such exercise. Remove one or add the other.")
        for cell in cells:
            stray = "BEGIN SOLUTION" in cell.source and "exercise" not in cell.metadata
            require(not stray, f"a solution stands outside an exercise cell, in {cell.source[:40]!r}.")
        for role in ("answer", "rubric"):
            odd = marked(cells, "question").keys() ^ marked(cells, role).keys()
            require(not odd, f"each question needs one cell marked {role}=NAME. Look at {', '.join(sorted(odd))}.")
        for name, cell in marked(cells, "question").items():
            lines = lines_of(marked(cells, "rubric")[name].source)
            given, worth = sum(line.points for line in lines), cell.metadata.points
            require(not lines or given == worth, f"{name} has {worth:g} points, but its rubric gives out {given:g}.")


def refuse_conflict(text: str, file: str) -> None:
    if conflict := re.search(r"^(<{7}|={7}|>{7})( |$)", text, re.M):
        line = text.count("\n", 0, conflict.start()) + 1
        raise LabError(f"{file}, line {line}: a merge conflict is left. Resolve it, and build again.")


def marked(cells: list[NotebookNode], role: str) -> dict[str, NotebookNode]:
    return {cell.metadata[role]: cell for cell in cells if role in cell.metadata}


def all_labs() -> list[Lab]:
    return [_lab(path, path.stat().st_mtime_ns) for path in sorted(kit_path("solutions").glob("[0-9][0-9]_*.py"))]


@cache
def _lab(path: Path, modified: int) -> Lab:
    """A master is read once, until it changes."""
    return Lab(path)


def find_lab(wanted: str) -> Lab:
    """A lab by its number (`1`, `01`) or its name, with or without the number."""
    labs, stem = all_labs(), Path(wanted).stem.lower()
    for lab in labs:
        if stem in (lab.name, lab.name[3:]) or stem.zfill(2) == lab.name[:2]:
            return lab
    raise LabError(f"There is no lab {wanted!r}. Give a number or a name: {', '.join(lab.name for lab in labs)}.")


def in_order(labs: Lab | Sequence[Lab]) -> list[Lab]:
    """The labs of one assignment, each once."""
    by_name = {lab.name: lab for lab in ([labs] if isinstance(labs, Lab) else labs)}
    return [by_name[name] for name in sorted(by_name)]


def find_labs(wanted: list[str]) -> list[Lab]:
    """The labs named, or all of them when none is."""
    return list({lab.name: lab for lab in map(find_lab, wanted)}.values()) or all_labs()
