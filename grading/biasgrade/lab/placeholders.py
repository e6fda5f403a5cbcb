"""What the build works out for a master's prose: points, numbers, and the table of points."""

import re
from collections import Counter
from itertools import takewhile

from nbformat import NotebookNode

from biaslab.errors import LabError

GRADED_ROLES = {"exercise", "finding", "question"}
# In the plural, a heading takes a number for each graded cell under it.
HEADING = re.compile(r"\b(?P<kind>\w+?)(?P<plural>s?) \{numbers?\}")


def fill_in(cells: list[NotebookNode], master: str) -> None:
    _points(cells)
    numbers, table = _number_headings(cells, master), _table_of_points(cells)

    def number_of(reference: re.Match[str]) -> str:
        name = reference[1]
        if name not in numbers:
            raise LabError(f"{master}: its prose refers to {name}, which is no numbered exercise or question.")
        return str(numbers[name])

    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\{number:(\w+)\}", number_of, cell.source).replace("{table of points}", table)


def graded_name(cell: NotebookNode) -> str | None:
    return next((cell.metadata[role] for role in GRADED_ROLES if role in cell.metadata), None)


def _points(cells: list[NotebookNode]) -> None:
    points = {graded_name(cell): cell.metadata.points for cell in cells if graded_name(cell)}
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown" and "{points}" in cell.source:
            later = [name for name in map(graded_name, cells[place:]) if name]
            several = [f"{points[name]:g}" for name in _names_under(cells[place:])]
            if len(several) == 1:
                cell.source = re.sub(r"\{points\} each(, about \d+ minutes in all)?", "{points}", cell.source)
            elif len(set(several)) > 1:
                cell.source = cell.source.replace(
                    "{points} each", f"{', '.join(several[:-1])} and {several[-1]} points"
                )
            own = points[later[0]] if later else 0
            cell.source = cell.source.replace("{points}", f"{own:g} point{'' if own == 1 else 's'}")


def _number_headings(cells: list[NotebookNode], master: str) -> dict[str, int]:
    """Number each `Exercise {number}` and `Question {number}`. Return the numbers, by what follows the heading."""
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for kind in {heading["kind"] for heading in HEADING.finditer(prose)}:
        if typed := re.search(rf"^#+ ({kind}s? \d+)", prose, re.M):
            raise LabError(f"{master}: {typed[1]!r} is typed in. Write {{number}}, or {{numbers}} for several.")

    seen = Counter[str]()
    numbers: dict[str, int] = {}
    for place, cell in enumerate(cells):
        heading = HEADING.search(cell.source)
        if cell.cell_type != "markdown" or not heading:
            continue
        kind, names = heading["kind"], _names_under(cells[place:])
        first = seen[kind] + 1
        seen[kind] += max(len(names), 1) if heading["plural"] else 1
        numbers |= dict(zip(names, range(first, seen[kind] + 1), strict=False))
        cell.source = cell.source.replace(heading[0], _numbered(kind, first, seen[kind]))
    return numbers


def _names_under(cells: list[NotebookNode]) -> list[str]:
    """The graded cells from the first cell's heading to the next heading."""
    section = [cells[0], *takewhile(lambda cell: not _has_heading(cell), cells[1:])]
    return [name for name in map(graded_name, section) if name]


def _has_heading(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and bool(HEADING.search(cell.source) or re.search(r"^#+ ", cell.source, re.M))


def _numbered(kind: str, first: int, last: int) -> str:
    if first == last:
        return f"{kind} {first}"
    return f"{kind}s {first} {'and' if last == first + 1 else 'to'} {last}"


def _table_of_points(cells: list[NotebookNode]) -> str:
    """A row for each section that holds points. `part="…"` counts a cell in a row of that name instead."""
    parts, section = dict[str, float](), "The lab"
    for cell in cells:
        if cell.cell_type == "markdown" and (headings := re.findall(r"^## (.+)", cell.source, re.M)):
            section = headings[-1]
        if cell.metadata.get("points"):
            part = cell.metadata.get("part", section)
            parts[part] = parts.get(part, 0) + cell.metadata.points
    return "\n".join(
        ["| part | points |", "|---|---|", *(f"| {part} | {points:g} |" for part, points in parts.items())]
    )
