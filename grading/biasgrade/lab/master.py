"""Read a lab's master. docs/authors.md describes the format."""

import ast
import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from biasgrade.lab import placeholders, references, selection
from biasgrade.lab.placeholders import GRADED_ROLES, graded_name
from biasgrade.lab.rubric import LINE, RubricLine, lines_of, scaled
from biaslab.checks import exercises
from biaslab.checks.cases import AUDIT, audit_form, finding_form
from biaslab.checks.finding import VARIABLE, AuditForm, Form, literal_given
from biaslab.errors import LabError
from biaslab.kernel import PUBLIC
from biaslab.paths import kit_path

BEGIN = re.compile(r"(?m)^begin\([^)]*\)")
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
    """As its master has it, or as an assignment's settings change it."""

    path: Path
    release: str = PUBLIC
    left_out: frozenset[str] = frozenset()
    new_points: tuple[tuple[str, float], ...] = ()
    preface: str = ""  # the assignment's terms
    own_note: str | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def number(self) -> int:
        return int(self.name[:2])

    @cached_property
    def _all_cells(self) -> list[NotebookNode]:
        cells = read_master(self.path)
        self._validate(cells)
        setup = next(cell for cell in cells if "setup" in cell.metadata)
        setup.source = BEGIN.sub(f'begin("{self.name}", release="{self.release}")', setup.source)
        if self.left_out:
            self._restate_the_opening(cells)
        _set_points(cells, dict(self.new_points))

        sections = references.section_numbers(cells)
        references.resolve_conditions(cells, self.left_out)
        cells = selection.without(cells, self.left_out)
        if self.left_out:
            references.mend_references(cells, sections, self.left_out)
        placeholders.fill_in(cells, self.path.name)
        if self.preface:
            cells.insert(1, new_markdown_cell(f"{self.preface}\n\nBias Lab release `{self.release}`."))
        return cells

    def _restate_the_opening(self, cells: list[NotebookNode]) -> None:
        """The time shrinks with the points that the master gives the parts."""
        points = _parts(cells)
        share = 1 - sum(points[name] for name in self.left_out) / sum(points.values())

        def shorter(hours: re.Match[str]) -> str:
            halves = max(round(2 * share * float(hours[1])), 2)
            return f"**Time:** about {halves / 2:g} {'hour' if halves == 2 else 'hours'}"

        opening = cells[0]
        opening.source = re.sub(r"\*\*Time:\*\* about ([\d.]+) hours", shorter, opening.source)
        if "{if " not in opening.source:
            opening.source = opening.source.replace("You will be able to", "You do a part of a lab that teaches you to")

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
    def parts(self) -> dict[str, float]:
        """The points of each exercise, finding and question, in their order. An optional exercise has 0."""
        return _parts(self.cells)

    @property
    def core(self) -> list[str]:
        """The parts that take about two hours, if the master names them."""
        return str(self._setup_cell.metadata.get("core", "")).split()

    @property
    def builds_on(self) -> dict[str, str]:
        """For a question or a finding, the part that it cannot be asked without."""
        questions = marked(self.cells, "question").items()
        earlier = {name: cell.metadata.builds_on for name, cell in questions if "builds_on" in cell.metadata}
        return earlier | dict.fromkeys(self.findings if self.has_audit else [], AUDIT)

    @property
    def supplied(self) -> list[str]:
        """The left-out exercises that stand in the notebook, solved."""
        return list(marked(self.cells, "supplied"))

    @property
    def note(self) -> str:
        """What the handout says of this lab alone."""
        return str(self._setup_cell.metadata.get("note", "")) if self.own_note is None else self.own_note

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
        exercises = marked(self.cells, "exercise").items()
        return {name: cell.metadata.points for name, cell in exercises if not is_optional(cell)}

    @property
    def has_audit(self) -> bool:
        return AUDIT in self.exercises and bool(audit_form(self.name, AUDIT))

    @property
    def plain_exercises(self) -> list[str]:
        """The graded ones whose every case has a right answer: all but the audit."""
        return [name for name in self.exercises if not audit_form(self.name, name)]

    @property
    def is_dealt(self) -> bool:
        return self.has_audit or bool(self.findings)

    @property
    def findings(self) -> dict[str, float]:
        """The points of the finding on the sealed case, if the lab has one."""
        return {name: cell.metadata.points for name, cell in marked(self.cells, "finding").items()}

    @property
    def form(self) -> Form | AuditForm:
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
        require(sum("setup" in cell.metadata for cell in cells) == 1, "mark exactly one cell with setup=true.")
        setup = next(cell for cell in cells if "setup" in cell.metadata)
        require(BEGIN.search(setup.source), f'its set-up cell needs the line begin("{self.name}").')
        named = [cell.metadata[key] for cell in cells for key in ("with", "builds_on") if key in cell.metadata]
        named += [found["part"] for cell in cells for found in references.CONDITIONAL.finditer(cell.source)]
        for name in [*setup.metadata.get("core", "").split(), *named]:
            require(name in names, f"it refers to {name}, which is no exercise or question.")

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
            require(
                not lines or round(given, 6) == worth,
                f"{name} has {worth:g} points, but its rubric gives out {given:g}.",
            )


def is_optional(exercise: NotebookNode) -> bool:
    """One that the settings bring down to 0 points stays a part, so that a class's folder keeps its columns."""
    return not (exercise.metadata.points or exercise.metadata.get("had_points"))


def _parts(cells: list[NotebookNode]) -> dict[str, float]:
    return {name: cell.metadata.points for cell in cells if (name := graded_name(cell))}


def _set_points(cells: list[NotebookNode], points: dict[str, float]) -> None:
    old = _parts(cells)
    for cell in cells:
        if (name := graded_name(cell)) and name in points:
            cell.metadata.points = points[name]
            cell.metadata.had_points = old[name]
        elif (name := cell.metadata.get("rubric")) in points and old[name]:
            cell.source = scaled(cell.source, points[name])


def read_master(path: Path) -> list[NotebookNode]:
    text = path.read_text(encoding="utf-8-sig")
    if conflict := re.search(r"^(<{7}|={7}|>{7})( |$)", text, re.M):
        line = text.count("\n", 0, conflict.start()) + 1
        raise LabError(f"{path.name}, line {line}: a merge conflict is left. Resolve it, and build again.")
    return deepcopy(_cells_in(text))


@cache  # settings read a master again for each choice of its parts
def _cells_in(text: str) -> list[NotebookNode]:
    import jupytext  # slow to import, and scoring reads no master

    return list(jupytext.reads(text, fmt="py:percent").cells)


def marked(cells: list[NotebookNode], role: str) -> dict[str, NotebookNode]:
    return {cell.metadata[role]: cell for cell in cells if role in cell.metadata}


def all_labs() -> list[Lab]:
    return [_lab(path, path.stat().st_mtime_ns) for path in sorted(kit_path("solutions").glob("[0-9][0-9]_*.py"))]


@cache
def _lab(path: Path, modified: int) -> Lab:
    """A master is read once, until it changes."""
    return Lab(path)


def find_lab(wanted: str) -> Lab:
    labs = {lab.name: lab for lab in all_labs()}
    return labs[lab_named(wanted, labs)]


def find_labs(wanted: Sequence[str]) -> list[Lab]:
    """The labs named, in their order in the course, or all of them when none is."""
    return sorted(set(map(find_lab, wanted)), key=lambda lab: lab.name) or all_labs()


def lab_named(wanted: str, names: Collection[str]) -> str:
    """A lab by its number (`1`, `01`) or its name, with or without the number."""
    stem = Path(wanted).stem.lower()
    for name in names:
        if stem in (name, name[3:]) or stem.zfill(2) == name[:2]:
            return name
    raise LabError(f"There is no lab {wanted!r}. Give a number or a name: {', '.join(names)}.")
