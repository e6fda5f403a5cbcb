"""Find the lab's notebook among a student's files by its content, or say what they sent in its place."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind, Status, status_words
from biasgrade.lab.master import Lab
from biasgrade.receiving.intake import File, zip_files
from biasgrade.receiving.notebook import TooManyCellsError, normalise, read_notebook
from biasgrade.receiving.which_lab import declared_edition, lab_of, likeliest_editions
from biasgrade.running import limits
from biaslab.files.spreadsheet import decode

__all__ = ["Found", "normalise", "recognise"]

REPORTS = (".pdf", ".tex")
OFFICE_FILES = (".docx", ".xlsx", ".pptx", ".odt")  # zips, but not of a student's files
BY_THE_WAY = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".csv", ".xlsx", ".jsonl", ".txt", ".md", ".parquet")
# When nothing can be graded, the first of these that applies is the status.
PRECEDENCE = (Status.TOO_LARGE, Status.DAMAGED, Status.WRONG_LAB, Status.NOT_A_NOTEBOOK, Status.EMPTY)
KINDS = {".html": Kind.WEB_PAGE, ".htm": Kind.WEB_PAGE, ".pdf": Kind.PDF, ".py": Kind.SCRIPT, ".tex": Kind.LATEX}
KINDS |= dict.fromkeys([".url", ".webloc", ".lnk"], Kind.LINK)


class Problem(NamedTuple):
    status: Status
    reason: Flag | None = None


@dataclass
class Found:
    notebook: NotebookNode | None = None
    edition: int | None = None  # the notebook's
    status: Status = Status.WAITING
    reason: Flag | None = None
    attachment: int = 0
    handed_in: list[float] = field(default_factory=list)  # the upload's number, and the file's time
    reports: dict[PurePosixPath, bytes] = field(default_factory=dict)
    flags: list[Flag] = field(default_factory=list)

    @property
    def problem(self) -> str:
        """Why it cannot be autograded, in words, or ''."""
        return "" if self.status is Status.WAITING else status_words(self.status, self.reason)


@dataclass
class _Allowance:
    """What one student's files may still take, unzipped."""

    bytes: int = limits.UNZIPPED_BYTES
    files: int = limits.FILES

    @property
    def is_spent(self) -> bool:
        return self.bytes < 0 or self.files < 0


def recognise(files: list[File], lab: Lab, edition: int | None = None, beside: Sequence[Lab] = ()) -> Found:
    """With an `edition`, a notebook of any other is not to be graded. `beside` are the assignment's other labs."""
    found = Found(attachment=max((file.attachment for file in files), default=0))
    found.handed_in = [found.attachment, max((file.modified for file in files), default=0)]
    has_other_part = False
    notebooks: list[tuple[File, NotebookNode]] = []
    problems: list[Problem] = []
    for file, raw in _contents(files, problems, _Allowance()):
        is_report = bool(raw.strip()) and file.path.suffix.lower() in REPORTS
        if is_report and lab.takes_reports:
            found.reports[file.path] = raw
        elif is_report and any(other.takes_reports for other in beside):
            has_other_part = True
        elif not isinstance(read := _as_notebook(file, raw, lab), Problem):
            notebooks.append((file, read))
        elif read.reason and read.reason.details.get("lab") in [other.name for other in beside]:
            has_other_part = True
        else:
            problems.append(read)

    if notebooks:
        # A zip of the whole kit also holds the untouched notebook, so work done counts before age.
        chosen, notebook = max(notebooks, key=lambda one: (one[0].attachment, -_stubs(one[1]), one[0].modified))
        found.notebook = notebook
        found.handed_in = [chosen.attachment, chosen.modified]
        if len(notebooks) > 1:
            found.flags.append(Flag(Kind.SEVERAL_NOTEBOOKS, count=len(notebooks), file=str(chosen.path)))
        unread = [problem for problem in problems if problem.status in (Status.TOO_LARGE, Status.DAMAGED)]
        found.flags += [Flag(Kind.ALSO_SENT, status=status, reason=reason) for status, reason in unread[:3]]
        if found.reports:
            found.flags.append(Flag(Kind.ALSO_A_REPORT))
        _find_edition(found, notebook, lab, edition)
    elif found.reports:
        found.status = Status.BY_HAND
        found.flags.append(Flag(Kind.MAYBE_NO_REPORT, files=[path.name for path in found.reports]))
    elif has_other_part and all(map(_is_no_attempt, problems)):
        found.status = Status.NOT_HANDED_IN
    else:
        problems.append(Problem(Status.EMPTY, Flag(Kind.NO_FILE)))
        found.status, found.reason = min(problems, key=lambda problem: PRECEDENCE.index(problem.status))
    return found


def _is_no_attempt(problem: Problem) -> bool:
    """A screenshot or a reply sheet is none. Any other file may have been meant for the lab that is missing."""
    name = problem.reason.details.get("file", "") if problem.reason else ""
    return problem.status in (Status.NOT_A_NOTEBOOK, Status.EMPTY) and name.lower().endswith(BY_THE_WAY)


def _find_edition(found: Found, notebook: NotebookNode, lab: Lab, expected: int | None) -> None:
    declared, likeliest = declared_edition(notebook, lab), likeliest_editions(notebook, lab)
    if declared is None:
        found.edition = expected if expected in likeliest else max(likeliest)
    else:
        found.edition = declared
    if expected not in (None, found.edition):
        found.status = Status.OTHER_EDITION
        found.reason = Flag(Kind.OTHER_EDITION, edition=found.edition, expected=expected)
    elif found.edition not in likeliest:
        found.flags.append(Flag(Kind.MIXED_EDITIONS, edition=found.edition, other=likeliest[0]))


def _contents(
    files: list[File], problems: list[Problem], left: _Allowance, depth: int = 0
) -> Iterator[tuple[File, bytes]]:
    """Each file with its bytes, those inside zips too."""
    for file in sorted(files, key=lambda file: file.path.suffix.lower() != ".ipynb"):
        name = file.path.name
        if file.open is None or left.is_spent:
            continue
        if file.size > limits.FILE_BYTES:
            reason = Flag(Kind.FILE_TOO_LARGE, file=name, megabytes=limits.FILE_BYTES // limits.MB)
            problems.append(Problem(Status.TOO_LARGE, reason))
            continue
        left.bytes -= file.size
        if depth or file.path.suffix.lower() != ".zip":  # the zip that holds them is not one of the files
            left.files -= 1
        if left.is_spent:
            reason = Flag(Kind.ZIP_TOO_LARGE, megabytes=limits.UNZIPPED_BYTES // limits.MB, files=limits.FILES)
            problems.append(Problem(Status.TOO_LARGE, reason))
            return
        try:
            with file.open() as stream:
                raw = stream.read(file.size)
            if not raw.startswith(b"PK") or file.path.suffix.lower() in OFFICE_FILES:
                yield file, raw
            elif depth == limits.ZIP_DEPTH:
                problems.append(Problem(Status.TOO_LARGE, Flag(Kind.ZIP_TOO_DEEP, file=name, depth=depth)))
            else:
                with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                    inner = [replace(one, attachment=file.attachment) for one in zip_files(archive)]
                    yield from _contents(inner, problems, left, depth + 1)
        except Exception:  # each way of compressing has errors of its own
            problems.append(Problem(Status.DAMAGED, Flag(Kind.UNOPENABLE, file=name)))


def _as_notebook(file: File, raw: bytes, lab: Lab) -> NotebookNode | Problem:
    name, text = file.path.name, decode(raw).strip()
    if not text:
        return Problem(Status.EMPTY, Flag(Kind.NOTHING_IN_FILE, file=name))
    if not text.startswith("{"):
        return Problem(Status.NOT_A_NOTEBOOK, Flag(_kind_of_file(file.path, text), file=name))
    try:
        notebook = read_notebook(text)
    except TooManyCellsError:
        reason = Flag(Kind.TOO_MANY_CELLS, file=name, cells=limits.CELLS, parts=limits.NOTEBOOK_PARTS)
        return Problem(Status.TOO_LARGE, reason)
    except (ValueError, RecursionError):
        return Problem(Status.DAMAGED, Flag(Kind.NOT_JSON, file=name))
    except (KeyError, TypeError):
        return Problem(Status.NOT_A_NOTEBOOK, Flag(Kind.OTHER_JSON, file=name))
    if not any(cell.source.strip() for cell in notebook.cells):
        return Problem(Status.EMPTY, Flag(Kind.NO_CELLS, file=name))
    its_lab = lab_of(notebook, lab)
    if its_lab is None:
        return Problem(Status.WRONG_LAB, Flag(Kind.NO_LAB, file=name))
    if its_lab != lab.name:
        return Problem(Status.WRONG_LAB, Flag(Kind.OTHER_LAB, file=name, lab=its_lab))
    return notebook


def _kind_of_file(path: PurePosixPath, text: str) -> Kind:
    if path.name == "link.html" or re.fullmatch(r"https?://\S+", text):
        return Kind.LINK
    if path.suffix.lower() in KINDS:
        return KINDS[path.suffix.lower()]
    if text.startswith("<"):
        return Kind.WEB_PAGE
    return Kind.PDF if text.startswith("%PDF") else Kind.OTHER_FILE


def _stubs(notebook: NotebookNode) -> int:
    return sum("raise NotImplementedError" in cell.source for cell in notebook.cells)
