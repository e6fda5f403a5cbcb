"""Take parts out of a lab, so that what is left still runs.

A later cell that needed a part gets the worked solution's saved result in its place. Where that would not do, as for
a cell that works on the student's own data, the exercise stays in the notebook, solved.
"""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from biasgrade.lab.placeholders import graded_name
from biaslab.notebook.names import names_in

ROLES = {"question", "answer", "rubric", "solution_only", "notes"}
STUDENTS_OWN = {"student", "STUDENT", "MODEL"}
LINE_WITH = re.compile(r'(?m)^(?P<code>.*?) *# with="(?P<part>\w+)"\n')

Cells = list[NotebookNode]


@dataclass(frozen=True)
class Variables:
    reads: set[str]  # before the cell sets them
    sets: set[str]


def without(cells: Cells, left_out: Collection[str]) -> Cells:
    for cell in cells:
        if cell.cell_type == "code":
            cell.source = LINE_WITH.sub(
                lambda line: "" if line["part"] in left_out else f"{line['code']}\n", cell.source
            )
    if not left_out:
        return cells
    sections = _sections([cell for cell in cells if cell.metadata.get("with") not in left_out])
    exercises = {cell.metadata.get("exercise") for cell in cells} & set(left_out)
    supplied = set[str]()
    while True:
        # Each exercise that has to be supplied lets more cells run as they are, which may then need another.
        kept, wanted = _keep_what_is_needed(sections, set(left_out), exercises - supplied)
        if wanted & exercises <= supplied:
            return kept
        supplied |= wanted & exercises


def _sections(cells: Cells) -> list[Cells]:
    """Plain prose is cut at each heading, so that an exercise's own words can go with it."""
    sections: list[Cells] = [[]]
    for cell in cells:
        is_plain_prose = cell.cell_type == "markdown" and not cell.metadata.keys() & ROLES
        texts = re.split(r"\n+(?=## |### Exercise)", cell.source) if is_plain_prose else []
        for piece in [new_markdown_cell(text, metadata=cell.metadata) for text in texts] or [cell]:
            if piece.cell_type == "markdown" and piece.source.startswith("## "):
                sections.append([])
            sections[-1].append(piece)
    return sections


def _keep_what_is_needed(sections: list[Cells], left_out: set[str], gone: set[str]) -> tuple[Cells, set[str]]:
    """From the last cell to the first. Returns those kept, and each left-out exercise that they use or name."""
    own = _resting_on_the_student([cell for section in sections for cell in section])
    kept: Cells = []
    wanted, used_exercises = set[str](), set[str]()
    for section in reversed(sections):
        parts = set(filter(None, map(graded_name, section)))
        is_used = any(_variables(cell).sets & wanted or cell.metadata.get("always") for cell in section)
        if parts and parts <= left_out and not is_used:
            continue
        for cell in reversed(_without_tasks(section, left_out)):
            name = cell.metadata.get("exercise")
            if name in left_out:
                if name not in wanted:
                    continue
                used_exercises.add(name)
                cell = _solved(cell)
            elif _only_defines(cell) and _variables(cell).reads & left_out and not _variables(cell).sets & wanted:
                continue
            elif gone & set(_needs(cell)) and id(cell) not in own and _is_saved_whole(cell, wanted):
                cell = _from_saved_results(cell)
            if "solution_only" not in cell.metadata:
                wanted = (wanted - _variables(cell).sets) | _variables(cell).reads | (_named_in(cell) & left_out)
            kept.append(cell)
    return kept[::-1], used_exercises


def _without_tasks(section: Cells, left_out: set[str]) -> Cells:
    """Less the questions and the finding that are left out, and the words that set any left-out part."""
    kept = []
    for place, cell in enumerate(section):
        role = cell.metadata
        if left_out & {role.get(key) for key in ("question", "answer", "rubric", "finding")}:
            continue
        if cell.cell_type == "markdown" and not role.keys() & ROLES:
            sets = _parts_set_by(section[place:])
            if sets and sets <= left_out:
                continue
        kept.append(cell)
    return kept


def _parts_set_by(cells: Cells) -> set[str]:
    """The finding just under this prose, or the exercises under its heading."""
    prose, *later = cells
    if later and "finding" in later[0].metadata:
        return {later[0].metadata.finding}
    names = set()
    for cell in later if prose.source.startswith("### Exercise") else []:
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            break
        if "exercise" in cell.metadata:
            names.add(cell.metadata.exercise)
    return names


def _resting_on_the_student(cells: Cells) -> set[int]:
    names, found = set(STUDENTS_OWN), set()
    for cell in cells:
        if "exercise" not in cell.metadata and _variables(cell).reads & names:
            found.add(id(cell))
            names |= _variables(cell).sets
        else:
            names -= _variables(cell).sets - STUDENTS_OWN
    return found


def _only_defines(cell: NotebookNode) -> bool:
    is_supplied_code = cell.cell_type == "code" and "exercise" not in cell.metadata
    return is_supplied_code and all(isinstance(one, ast.FunctionDef) for one in ast.parse(cell.source).body)


def _is_saved_whole(cell: NotebookNode, wanted: set[str]) -> bool:
    """The saved results hold all that the cell shows, and all that later cells take from it."""
    tables, figures = _saved(cell)
    shows_more = len(re.findall(r"\b(?:show|print|display)\(", cell.source)) > len(figures)
    return bool(tables or figures) and not shows_more and _variables(cell).sets & wanted <= set(tables)


def _from_saved_results(cell: NotebookNode) -> NotebookNode:
    tables, figures = _saved(cell)
    body = ast.parse(cell.source).body
    used = ["show_supplied"] * bool(figures) + ["supplied_table"] * bool(tables)
    lines = ["# This step is done for you.", f"from biaslab.notebook import {', '.join(used)}", ""]
    lines += [f'{name} = supplied_table("{name}")' for name in tables]
    for name in figures:
        alt = re.search(r'alt="([^"]*)"', cell.source)
        lines.append(f'show_supplied("{name}", alt="{alt[1] if alt else name}")')
    if isinstance(body[-1], ast.Expr) and names_in(body[-1]).uses <= set(tables):
        lines.append(str(ast.get_source_segment(cell.source, body[-1])))
    return new_code_cell("\n".join(lines), metadata={"needs": "data"})


def _solved(exercise: NotebookNode) -> NotebookNode:
    code = re.sub(r"(?m)^ *# (BEGIN|END) SOLUTION\n?", "", exercise.source).rstrip()
    return new_code_cell(
        f"# This function is supplied: you need not write it.\n{code}",
        metadata={"supplied": exercise.metadata.exercise},
    )


def _needs(cell: NotebookNode) -> list[str]:
    return str(cell.metadata.get("needs", "")).partition("->")[0].split()


def _saved(cell: NotebookNode) -> tuple[list[str], list[str]]:
    names = str(cell.metadata.get("needs", "")).partition("->")[2].split()
    figures = [name for name in names if name.endswith(".png")]
    return [name for name in names if name not in figures], figures


def _named_in(cell: NotebookNode) -> set[str]:
    """The names that its words or its examples lean on."""
    if "answer" in cell.metadata or "rubric" in cell.metadata or "notes" in cell.metadata:
        return set()
    return set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`|>>> .*", cell.source))))


def _variables(cell: NotebookNode) -> Variables:
    return _variables_in(cell.source if cell.cell_type == "code" else "", tuple(_needs(cell)))


@cache
def _variables_in(code: str, needs: tuple[str, ...]) -> Variables:
    reads, sets = set(needs), set[str]()
    for statement in ast.parse(code).body:
        names = names_in(statement)
        is_simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr)
        reads |= names.uses - sets - (set() if is_simple else names.assigns)  # a loop sets its variables first
        sets |= names.assigns | names.defines
    return Variables(reads, sets)
