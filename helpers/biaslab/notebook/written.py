"""Which written questions are unanswered. A kernel cannot see text cells, so this reads the notebook's saved file."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from biaslab.kernel import current_lab, namespace, request
from biaslab.notebook.answers import Cell, find_answers, words_of
from biaslab.paths import KIT

ANSWER_STUB = "*YOUR ANSWER HERE. Double-click this cell to edit it.*"


def own_file() -> Path | None:
    """JupyterLab and VS Code name the file. Failing that, as after a renaming, take this lab's only notebook here."""
    named = namespace().get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    named = named or request().get("metadata", {}).get("notebook", "")  # from the course's site
    for file in (Path(named), Path(PureWindowsPath(named).name)):
        if _cells(file):
            return file
    found = list(filter(_is_of_this_lab, Path().glob("*.ipynb")))
    return found[0] if len(found) == 1 else None


def code_in(file: Path) -> list[str]:
    return [cell["source"].strip() for cell in _cells(file) if cell["cell_type"] == "code"]


def markers_in(file: Path) -> list[str]:
    """What follows %%needs, in each cell that has it."""
    code = "\n".join(code_in(file))
    return [marker.strip() for marker in re.findall(r"^%%needs\b(.*)", code, re.M)]


def blank_answers(file: Path) -> list[str]:
    """The heading of each question under which the grader would find no word of the student's."""
    cells = _cells(file)
    # A student may have moved the kit's copy of the notebook, or be working in it.
    supplied = list(filter(_is_the_labs, _cells(KIT / "notebooks" / f"{current_lab()}.ipynb") or cells))
    prose = {cell["source"]: _heading(cell) for cell in supplied if cell["cell_type"] != "code"}
    answers = find_answers(cells, prose, [cell["source"] for cell in supplied]).answers
    stub = set(words_of(ANSWER_STUB))
    return [heading for heading, answer in answers.items() if answer.cells and set(words_of(answer.text)) <= stub]


def _is_the_labs(cell: Cell) -> bool:
    """The build locks a cell, or else names it after its text."""
    digest = hashlib.sha256(cell["source"].encode("utf-8", "replace")).hexdigest()[:12]
    return str(cell.get("id")).startswith(digest) or bool(cell.get("metadata", {}).get("nbgrader", {}).get("locked"))


def _heading(cell: Cell) -> str:
    """Of a question. Any other cell has ''."""
    is_question = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id", "").endswith("-question")
    return str(cell["source"].strip().partition("\n")[0].lstrip("# ")) if is_question else ""


def _is_of_this_lab(file: Path) -> bool:
    return any("begin(" in cell["source"] and current_lab() in cell["source"] for cell in _cells(file))


def _cells(file: Path) -> list[Cell]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        cells = json.loads(file.read_text(encoding="utf-8-sig"))["cells"]
        return [cell | {"source": "".join(cell.get("source", ""))} for cell in cells]
    return []
