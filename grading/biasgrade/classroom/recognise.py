"""Find the lab's notebook among a student's files by its content, or say what they sent in its place."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_notebook

from biasgrade.classroom import limits
from biasgrade.classroom.intake import ZIP_FAULTS, File, zip_files
from biasgrade.master import Lab, all_labs
from biaslab.spreadsheet import decode

REPORTS = (".pdf", ".tex")
BY_HAND = "report to mark by hand"
# When nothing can be graded, the first of these that applies is the status.
TOO_LARGE, DAMAGED, WRONG_LAB, NOT_A_NOTEBOOK, EMPTY = REASONS = (
    "too large",
    "damaged file",
    "wrong lab",
    "not a notebook",
    "empty file",
)
KINDS = {".html": "an HTML page", ".htm": "an HTML page", ".pdf": "a PDF", ".py": "a Python script", ".tex": "LaTeX"}
KINDS |= dict.fromkeys([".url", ".webloc", ".lnk"], "a link")


@dataclass
class Found:
    notebook: NotebookNode | None = None
    problem: str = ""
    attachment: int = 0
    reports: dict[PurePosixPath, bytes] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)


class _TooLargeError(Exception):
    pass


def recognise(files: list[File], lab: Lab) -> Found:
    found = Found(attachment=max((file.attachment for file in files), default=0))
    notebooks: list[tuple[File, NotebookNode]] = []
    problems: list[tuple[str, str]] = []
    try:
        for file, raw in _contents(files, problems, [limits.UNZIPPED_BYTES, limits.FILES]):
            if lab.takes_reports and raw.strip() and file.path.suffix.lower() in REPORTS:
                found.reports[file.path] = raw
                continue
            read = _as_notebook(file, raw, lab)
            if isinstance(read, NotebookNode):
                notebooks.append((file, read))
            else:
                problems.append(read)
    except _TooLargeError:
        limit = f"{limits.UNZIPPED_BYTES // limits.MB} MB or {limits.FILES} files"
        problems.append((TOO_LARGE, f"unzipped, it is past the limit of {limit}"))

    if notebooks:
        # A zip of the whole kit also holds the untouched notebook, so work done counts before age.
        chosen, found.notebook = max(notebooks, key=lambda one: (one[0].attachment, -_stubs(one[1]), one[0].modified))
        if len(notebooks) > 1:
            found.flags.append(f"{len(notebooks)} notebooks of this lab; graded {chosen.path}")
        found.flags += [f"also sent, {kind}: {detail}" for kind, detail in problems if kind in (TOO_LARGE, DAMAGED)][:3]
        found.flags += ["also sent a report"] * bool(found.reports)
    elif found.reports:
        found.problem = BY_HAND
    else:
        nothing = (EMPTY, "no file was handed in")
        found.problem = ": ".join(min(problems, key=lambda problem: REASONS.index(problem[0]), default=nothing))
    return found


def _contents(
    files: list[File], problems: list[tuple[str, str]], left: list[int], depth: int = 0
) -> Iterator[tuple[File, bytes]]:
    """Each file with its bytes, those inside zips too. `left` counts down the bytes and files still allowed."""
    for file in sorted(files, key=lambda file: file.path.suffix.lower() != ".ipynb"):
        if file.open is None:
            continue
        if file.size > limits.FILE_BYTES:
            problems.append((TOO_LARGE, f"{file.path.name} is past the limit of {limits.FILE_BYTES // limits.MB} MB"))
            continue
        left[:] = left[0] - file.size, left[1] - 1
        if min(left) < 0:
            raise _TooLargeError
        try:
            with file.open() as stream:
                raw = stream.read(file.size)
            if not raw.startswith(b"PK") or file.path.suffix.lower() in (".docx", ".xlsx", ".pptx", ".odt"):
                yield file, raw
            elif depth == limits.ZIP_DEPTH:
                problems.append((TOO_LARGE, f"{file.path.name} is past the limit of {depth} zips inside each other"))
            else:
                with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                    inner = [replace(one, attachment=file.attachment) for one in zip_files(archive)]
                    yield from _contents(inner, problems, left, depth + 1)
        except ZIP_FAULTS:
            problems.append((DAMAGED, f"{file.path.name} cannot be opened; it is cut off, or has a password"))


def _as_notebook(file: File, raw: bytes, lab: Lab) -> NotebookNode | tuple[str, str]:
    name, text = file.path.name, decode(raw).strip()
    if not text:
        return EMPTY, f"{name} has nothing in it"
    if not text.startswith("{"):
        link = name == "link.html" or re.fullmatch(r"https?://\S+", text)
        page = (
            "an HTML page" if text.startswith("<") else "a PDF" if text.startswith("%PDF") else "another kind of file"
        )
        return NOT_A_NOTEBOOK, f"{name} is {'a link' if link else KINDS.get(file.path.suffix.lower(), page)}"
    try:
        notebook = normalise(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return DAMAGED, f"{name} is cut off, or is not valid JSON"
    except (KeyError, TypeError):
        return NOT_A_NOTEBOOK, f"{name} is JSON, but has no notebook cells"
    text = "\n".join(cell.source for cell in notebook.cells)
    likeness = {other: sum(bool(sign.search(text)) for sign in signs) for other, signs in _signs().items()}
    best = max(likeness, key=lambda other: (likeness[other], other == lab.name))
    # A notebook that holds two labs can be graded for either.
    if likeness[lab.name] and (best == lab.name or 2 * likeness[lab.name] > len(_signs()[lab.name])):
        return notebook
    if not text.strip():
        return EMPTY, f"{name} has no code and no text"
    return WRONG_LAB, f"{name} is {best if likeness[best] else 'none of the labs'}"


def normalise(content: Any) -> NotebookNode:
    """A notebook that nbformat accepts, whichever editor saved it. Only nbgrader's ids stay of its metadata."""
    cells = []
    for number, cell in enumerate(one for one in content["cells"] if isinstance(one, dict)):
        kind = "code" if cell.get("cell_type") == "code" else "markdown"
        hint = _dict(_dict(cell.get("metadata")).get("nbgrader")).get("grade_id") or cell.get("id")
        plain: dict[str, Any] = {"cell_type": kind, "id": f"cell-{number}", "metadata": {"hint": _text(hint)}}
        plain["source"] = _text(cell.get("source")).replace("\r\n", "\n")
        if kind == "code":
            outputs = cell.get("outputs") if isinstance(cell.get("outputs"), list) else []
            count = cell.get("execution_count")
            plain["outputs"] = [_output(output) for output in outputs or [] if isinstance(output, dict)]
            plain["execution_count"] = count if type(count) is int and count >= 0 else None
        elif attachments := _dict(cell.get("attachments")):
            plain["attachments"] = {_text(name): _bundle(bundle) for name, bundle in attachments.items()}
        cells.append(from_dict(plain))
    notebook = new_notebook()
    notebook.cells = cells
    return notebook


def _output(output: dict[str, Any]) -> dict[str, Any]:
    if "data" in output:
        return {"output_type": "display_data", "data": _bundle(output["data"]), "metadata": {}}
    if output.get("output_type") == "error":
        text = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
        return {"output_type": "stream", "name": "stderr", "text": text}
    return {"output_type": "stream", "name": "stdout", "text": _text(output.get("text"))}


def _bundle(data: Any) -> dict[str, Any]:
    return {_text(kind): value if kind.endswith("+json") else _text(value) for kind, value in _dict(data).items()}


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    joined = "".join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""
    return joined.encode("utf-8", errors="replace").decode("utf-8")  # JSON can hold half a character


@cache
def _signs() -> dict[str, list[re.Pattern[str]]]:
    return {
        lab.name: [re.compile(re.escape(lab.title)), *(definition_of(name) for name in lab.exercises)]
        for lab in all_labs()
    }


def definition_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"^(?: *def +{name}\b|{name} *=)", re.M)


def _stubs(notebook: NotebookNode) -> int:
    return sum("raise NotImplementedError" in cell.source for cell in notebook.cells)
