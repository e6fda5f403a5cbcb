"""Find the lab's notebook among a student's files by its content, or say what they sent in its place."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind, Status, status_words
from biasgrade.lab.notebooks import UNFINISHED
from biasgrade.lab.scheme import Scheme
from biasgrade.receiving.notebook import TooMuchError, read_notebook
from biasgrade.receiving.uploads import File, zip_files
from biasgrade.receiving.which_lab import EARLIER_KIT, exercises_defined, lab_of, releases_named
from biasgrade.running import limits
from biasgrade.running.statements import definition_of
from biaslab.files.spreadsheet import decode
from biaslab.kernel import PUBLIC
from biaslab.notebook.written import ANSWER_STUB

NEARLY_ALL = 0.8  # of the exercises, since a student may have deleted one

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
    is_untouched: bool = False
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


class Contents:
    """One student's files, those inside zips too, read once for all of the labs."""

    def __init__(self, files: list[File]) -> None:
        self.files = files
        self.notebooks: list[tuple[File, NotebookNode]] = []
        self.reports: dict[PurePosixPath, bytes] = {}
        self.problems: list[Problem] = []
        self._bytes = self._count = 0
        try:
            self._read(files, depth=0)
        except TooMuchError:
            reason = Flag(Kind.ZIP_TOO_LARGE, megabytes=limits.UNZIPPED_BYTES // limits.MB, files=limits.FILES)
            self.problems.append(Problem(Status.TOO_LARGE, reason))

    def _read(self, files: list[File], depth: int) -> None:
        for file in sorted(files, key=lambda file: file.path.suffix.lower() != ".ipynb"):
            try:
                problem = self._take(file, depth)
            except TooMuchError:
                raise
            except Exception:  # each way of compressing has errors of its own
                problem = Problem(Status.DAMAGED, Flag(Kind.UNOPENABLE, file=file.path.name))
            if problem:
                self.problems.append(problem)

    def _take(self, file: File, depth: int) -> Problem | None:
        name, suffix = file.path.name, file.path.suffix.lower()
        if file.open is None:
            return None
        if file.size > limits.FILE_BYTES:
            reason = Flag(Kind.FILE_TOO_LARGE, file=name, megabytes=limits.FILE_BYTES // limits.MB)
            return Problem(Status.TOO_LARGE, reason)
        self._bytes += file.size
        if depth or suffix != ".zip":  # the zip that holds them is not one of the files
            self._count += 1
        if self._bytes > limits.UNZIPPED_BYTES or self._count > limits.FILES:
            raise TooMuchError
        with file.open() as stream:
            raw = stream.read(file.size)
        if raw.startswith(b"PK") and suffix not in OFFICE_FILES:
            if depth == limits.ZIP_DEPTH:
                return Problem(Status.TOO_LARGE, Flag(Kind.ZIP_TOO_DEEP, file=name, depth=depth))
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                self._read([replace(one, attachment=file.attachment) for one in zip_files(archive)], depth + 1)
        elif raw.strip() and suffix in REPORTS:
            self.reports[file.path] = raw
        elif isinstance(read := _as_notebook(file, raw), Problem):
            return read
        else:
            self.notebooks.append((file, read))
        return None


def recognise(contents: Contents, scheme: Scheme, beside: Sequence[Scheme] = ()) -> Found:
    """`beside` are the assignment's other labs."""
    found = Found(attachment=max((file.attachment for file in contents.files), default=0))
    found.handed_in = [found.attachment, max((file.modified for file in contents.files), default=0)]
    problems, notebooks, has_other_part = list(contents.problems), [], False
    if scheme.takes_reports:
        found.reports = contents.reports
    elif any(other.takes_reports for other in beside):
        has_other_part = bool(contents.reports)
    else:
        for path in contents.reports:
            problems.append(Problem(Status.NOT_A_NOTEBOOK, Flag(KINDS[path.suffix.lower()], file=path.name)))
    for file, notebook in contents.notebooks:
        its_lab = lab_of(notebook, [scheme, *beside])
        if its_lab == scheme.name:
            notebooks.append((file, notebook))
        elif its_lab in [other.name for other in beside]:
            has_other_part = True
        else:
            kind = Kind.OTHER_LAB if its_lab else Kind.NO_LAB
            problems.append(Problem(Status.WRONG_LAB, Flag(kind, file=file.path.name, lab=its_lab)))

    if notebooks:
        _choose(found, notebooks, scheme)
        unread = [problem for problem in problems if problem.status in (Status.TOO_LARGE, Status.DAMAGED)]
        found.flags += [Flag(Kind.ALSO_SENT, status=status, reason=reason) for status, reason in unread[:3]]
        if found.reports:
            found.flags.append(Flag(Kind.ALSO_A_REPORT))
    elif found.reports:
        found.status = Status.BY_HAND
        found.flags.append(Flag(Kind.MAYBE_NO_REPORT, files=[path.name for path in found.reports]))
    elif has_other_part and all(map(_is_no_attempt, problems)):
        found.status = Status.NOT_HANDED_IN
    else:
        problems.append(Problem(Status.EMPTY, Flag(Kind.NO_FILE)))
        found.status, found.reason = min(problems, key=lambda problem: PRECEDENCE.index(problem.status))
    return found


def _choose(found: Found, notebooks: list[tuple[File, NotebookNode]], scheme: Scheme) -> None:
    """The newest of this release that has work in it. A zip of the whole kit also holds the untouched one."""

    def rank(candidate: tuple[File, NotebookNode]) -> tuple[float, ...]:
        file, notebook = candidate
        is_ours = _other_release(file, notebook, scheme) is None
        return not _is_untouched(notebook, scheme), is_ours, file.attachment, -_stubs(notebook), file.modified

    file, notebook = max(notebooks, key=rank)
    found.notebook, found.handed_in = notebook, [file.attachment, file.modified]
    found.is_untouched = _is_untouched(notebook, scheme)
    if len(notebooks) > 1:
        found.flags.append(Flag(Kind.SEVERAL_NOTEBOOKS, count=len(notebooks), file=str(file.path)))
    if reason := _other_release(file, notebook, scheme):
        found.status, found.reason = Status.OTHER_RELEASE, reason
        return
    if not releases_named(notebook):
        found.flags.append(Flag(Kind.NO_RELEASE_NAMED))
    if found.is_untouched:
        found.flags.append(Flag(Kind.ONLY_THE_STARTER))
    if fuller := [other.path.name for other, cells in notebooks if _stubs(cells) < _stubs(notebook)]:
        found.flags.append(Flag(Kind.EARLIER_HAS_MORE, file=fuller[0]))


def _other_release(file: File, notebook: NotebookNode, scheme: Scheme) -> Flag | None:
    named, name = releases_named(notebook), file.path.name
    if scheme.release in named:
        return None
    if not named:
        fits = exercises_defined(notebook, scheme) >= NEARLY_ALL * len(scheme.exercises)
        return None if fits else Flag(Kind.UNKNOWN_RELEASE, file=name)
    if named[0] == EARLIER_KIT:
        return Flag(Kind.FROM_AN_EARLIER_KIT, file=name)
    if named[0] == PUBLIC:
        return Flag(Kind.FROM_THE_REPOSITORY, file=name)
    expected = "the public notebooks" if scheme.release == PUBLIC else f"release {scheme.release}"
    return Flag(Kind.OTHER_RELEASE, file=name, release=named[0][:20], expected=expected)


def _is_untouched(notebook: NotebookNode, scheme: Scheme) -> bool:
    """No exercise is begun, in its own cell or in another, and no question is answered."""
    blanks = sum(cell.source.strip() == ANSWER_STUB for cell in notebook.cells)
    if blanks < len(scheme.questions) or _stubs(notebook) < len(scheme.solved):
        return False
    own = [cell.source for cell in notebook.cells if UNFINISHED not in cell.source]
    return not any(definition_of(name).search(source) for name in scheme.exercises for source in own)


def _is_no_attempt(problem: Problem) -> bool:
    """A screenshot or a reply sheet is none. Any other file may have been meant for the lab that is missing."""
    name = problem.reason.details.get("file", "") if problem.reason else ""
    return problem.status in (Status.NOT_A_NOTEBOOK, Status.EMPTY) and name.lower().endswith(BY_THE_WAY)


def _as_notebook(file: File, raw: bytes) -> NotebookNode | Problem:
    name, text = file.path.name, decode(raw).strip()
    if not text:
        return Problem(Status.EMPTY, Flag(Kind.NOTHING_IN_FILE, file=name))
    if not text.startswith("{"):
        return Problem(Status.NOT_A_NOTEBOOK, Flag(_kind_of_file(file.path, text), file=name))
    try:
        notebook = read_notebook(text)
    except TooMuchError:
        reason = Flag(Kind.TOO_MANY_CELLS, file=name, cells=limits.CELLS, parts=limits.NOTEBOOK_PARTS)
        return Problem(Status.TOO_LARGE, reason)
    except (ValueError, RecursionError):
        return Problem(Status.DAMAGED, Flag(Kind.NOT_JSON, file=name))
    except (KeyError, TypeError):
        return Problem(Status.NOT_A_NOTEBOOK, Flag(Kind.OTHER_JSON, file=name))
    if not any(cell.source.strip() for cell in notebook.cells):
        return Problem(Status.EMPTY, Flag(Kind.NO_CELLS, file=name))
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
    return sum(UNFINISHED in cell.source for cell in notebook.cells)
