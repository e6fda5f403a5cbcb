"""Which written questions are unanswered. A kernel cannot see text cells, so this reads the notebook's saved file."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from biaslab.errors import LabError
from biaslab.kernel import current_lab, namespace, request
from biaslab.paths import kit_path

ANSWER_STUB = "*YOUR ANSWER HERE. Double-click this cell to edit it.*"
ANY_STUB = re.compile(r"YOUR ANSWER HERE\.?|Double-click this cell to edit it\.")
QUESTION = re.compile(r"#+ *(Question \d+|Before you look)")
SECTION = re.compile(r"## \d+\. |### Exercise \d")
Cell = dict[str, Any]


def own_file() -> Path | None:
    """JupyterLab and VS Code name the file. Failing that, as after a renaming, take this lab's only notebook here."""
    named = namespace().get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    named = named or request().get("metadata", {}).get("notebook", "")  # from the course's site
    for file in (Path(named), Path(PureWindowsPath(named).name)):
        if any(_cells(file)):
            return file
    found = list(filter(_is_of_this_lab, Path().glob("*.ipynb")))
    return found[0] if len(found) == 1 else None


def code_in(file: Path) -> list[str]:
    return [_source(cell).strip() for cell in _cells(file) if cell["cell_type"] == "code"]


def markers_in(file: Path) -> list[str]:
    """What follows %%needs, in each cell that has it."""
    code = "\n".join(code_in(file))
    return [marker.strip() for marker in re.findall(r"^%%needs\b(.*)", code, re.M)]


def blank_answers(file: Path) -> list[str]:
    """The heading of each question with nothing written between it and the lab's next text."""
    supplied = _supplied_cells()
    is_answered: dict[str, bool] = {}
    heading = ""
    for cell in _cells(file):
        first_line = _source(cell).strip().partition("\n")[0]
        if cell["cell_type"] == "code":
            written = "" if _is_the_labs(cell, supplied) else _writing_in_code(_source(cell))
        elif _name(cell).endswith("-question") or _opens_a_question(first_line, heading):
            heading = first_line.lstrip("# ")
            is_answered.setdefault(heading, False)
            written = _typed_into(_source(cell), supplied)
        elif _is_the_labs(cell, supplied):
            heading, written = "", ""
        else:
            written = _source(cell)
        if heading and re.search(r"[^\W_]", ANY_STUB.sub("", written)):
            is_answered[heading] = True
    return [heading for heading, answered in is_answered.items() if not answered]


def _opens_a_question(line: str, heading: str) -> bool:
    """An answer may repeat its own question's heading."""
    found = QUESTION.match(line)
    return found is not None and not re.match(rf"{found[1]}\b", heading)


def _is_the_labs(cell: Cell, supplied: list[str]) -> bool:
    """The build names a plain cell after its text. A tool may have dropped the names, so the text counts too."""
    source = _source(cell)
    if source.strip() == ANSWER_STUB:
        return False
    return (
        source in supplied
        or source.startswith(("%%needs", "<details><summary>Rubric"))
        or SECTION.match(source) is not None
        or _name(cell).startswith(hashlib.sha256(source.encode("utf-8", "replace")).hexdigest()[:12])
        or bool(cell.get("metadata", {}).get("nbgrader", {}).get("locked"))
        or _own_start(source, supplied) != ""
    )


def _own_start(source: str, supplied: list[str]) -> str:
    """The lab's own cell under a heading, if this one begins with it."""
    return next((own for own in supplied if own.startswith("#") and source.startswith(own)), "")


def _typed_into(question: str, supplied: list[str]) -> str:
    own = _own_start(question, supplied)
    return question.removeprefix(own) if own else ""


def _writing_in_code(source: str) -> str:
    """As for the grader, a code cell is an answer if it holds only comments, or prose that Python cannot read."""
    if all(line.lstrip().startswith("#") or not line.strip() for line in source.splitlines()):
        return source
    if re.fullmatch(r"""\s*("{3}|'{3}|["']).*\1\s*""", source, re.S):
        return source
    try:
        compile(source, "<cell>", "exec")
    except (SyntaxError, ValueError):
        return source if re.search(r"\b(\w+,? ){5}", source) else ""
    return ""


def _supplied_cells() -> list[str]:
    with suppress(LabError):
        return [_source(cell) for cell in _cells(kit_path("notebooks", f"{current_lab()}.ipynb"))]
    return []


def _is_of_this_lab(file: Path) -> bool:
    return any("begin(" in _source(cell) and current_lab() in _source(cell) for cell in _cells(file))


def _cells(file: Path) -> Iterator[Cell]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        yield from json.loads(file.read_text(encoding="utf-8-sig"))["cells"]


def _source(cell: Cell) -> str:
    return "".join(cell.get("source", ""))


def _name(cell: Cell) -> str:
    return str(cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id", ""))
