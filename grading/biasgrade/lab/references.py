"""Keep a lab's prose true when parts of it are left out."""

import re
from collections.abc import Collection

from nbformat import NotebookNode

CONDITIONAL = re.compile(r"\{if (?P<part>\w+): ?(?P<words>[^{}]*)\}")
SECTION = re.compile(r"(?m)^## (\d+)\. ")
# "part 5" and "parts 4 and 5", unless they are the primer's or another lab's.
REFERENCE = re.compile(r"(?P<other>(?:\.ipynb\)|[Ll]ab \d)(?:,|'s)?\s+)?\b[Pp]arts?\s+\d+(?:\s+(?:and|to)\s+\d+)?")
BETWEEN_SENTENCES = re.compile(r"(\n\n+|\n(?=- |\| |\d\. )|(?<=[.?!])\s+)")


def resolve_conditions(cells: list[NotebookNode], left_out: Collection[str]) -> None:
    """`{if NAME: words}` gives the words where that part is set."""
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = CONDITIONAL.sub(
                lambda found: "" if found["part"] in left_out else found["words"], cell.source
            )


def section_numbers(cells: list[NotebookNode]) -> list[str]:
    return [number for cell in cells if cell.cell_type == "markdown" for number in SECTION.findall(cell.source)]


def mend_references(cells: list[NotebookNode], old_sections: list[str], left_out: Collection[str]) -> None:
    """Number the sections anew, and drop each sentence that points to something that is gone."""
    new_numbers = {old: str(new) for new, old in enumerate(section_numbers(cells), start=1)}
    gone = set(old_sections) - new_numbers.keys()

    def points_nowhere(sentence: str) -> bool:
        own = [found[0] for found in REFERENCE.finditer(sentence) if not found["other"]]
        names = re.findall(r"\{number:(\w+)\}", sentence)
        return bool(gone.intersection(re.findall(r"\d+", " ".join(own))) or set(names).intersection(left_out))

    def renumbered(found: re.Match[str]) -> str:
        if found.groupdict().get("other"):
            return found[0]
        return re.sub(r"\d+", lambda number: new_numbers.get(number[0], number[0]), found[0])

    for cell in cells:
        if cell.cell_type == "markdown":
            first, *pieces = BETWEEN_SENTENCES.split(cell.source)
            text, gap = "", ""
            for before, sentence in zip(["", *pieces[::2]], [first, *pieces[1::2]], strict=True):
                gap = max(gap, before, key=lambda space: (space.count("\n"), len(space)))  # a paragraph's break stays
                if not points_nowhere(sentence):
                    text, gap = text + gap + sentence, ""
            cell.source = REFERENCE.sub(renumbered, SECTION.sub(renumbered, text.strip()))
