"""Split a download into students, by the LMS that made it."""

import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from biasgrade.folder.flags import counted
from biasgrade.receiving import plain_folder
from biasgrade.receiving.lms import NAMES
from biasgrade.receiving.system import Lms, system_named
from biasgrade.receiving.uploads import File, Submission, file_on_disk, folder_files, zip_files
from biaslab.errors import LabError


@contextmanager
def open_download(
    source: Path, lms: str | None = None, known: Collection[str] = (), labs: int = 1
) -> Iterator[list[Submission]]:
    """`lms` is one of NAMES, or "folder"; with none, the names decide. `known` are the students of earlier runs."""
    with ExitStack() as to_close:
        files = _files(source, to_close)
        if not files:
            raise LabError(f"{source} holds no files. Give the folder or the zip that has the submissions in it.")
        system = system_named("" if lms == "folder" else lms) if lms else _likeliest_system(files)
        owned = system.owners(files)
        if not owned and system is not Lms:
            raise LabError(
                f"No file in {source} is named as in {system.NAME}'s download: one is {files[0].path}. Check --from, "
                "or download it again and rename nothing."
            )
        rest = [file for file in files if file not in owned and file.path.name != system.INDEX]
        if owned:  # so the rest was added by hand
            top = posixpath.commonpath([file.path.parent for file in files])
            rest = [replace(file, path=file.path.relative_to(top)) for file in rest]
        expected = plain_folder.Expected(known, labs, settled=bool(lms))
        plain = plain_folder.owners(rest, source.resolve().stem, source.is_file() and not owned, expected)
        for one in plain if owned else []:
            one.notes.append(f"{one.student} has no name of the LMS's, and was read as in a plain folder.")

        students = defaultdict(list)
        for one in [*owned.values(), *plain]:
            students[one.lms, one.lms_id or one.student].append(one)
        yield sorted(map(_joined, students.values()), key=lambda one: one.student)


def describe(download: list[Submission]) -> str:
    """What the download was taken for, and each guess that went into it."""
    lms = max(one.lms for one in download)
    kind = f"{system_named(lms).NAME}'s download" if lms else Lms.NAME
    notes = dict.fromkeys(note for one in download for note in one.notes)
    return "\n  ".join([f"Read as {kind}, with {counted(len(download), 'hand-in')}. If it is not, use --from.", *notes])


def _files(source: Path, to_close: ExitStack) -> list[File]:
    if source.is_dir():
        return list(folder_files(source))
    with suppress(FileNotFoundError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return zip_files(to_close.enter_context(zipfile.ZipFile(source)))
    if source.suffix == ".ipynb" and source.is_file():
        return [file_on_disk(source, source.parent)]
    problem = "is not a whole zip file" if source.exists() else "does not exist"
    raise LabError(f"{source} {problem}. Give a folder of submissions, or download the zip from your LMS again.")


def _likeliest_system(files: list[File]) -> type[Lms]:
    """With no evidence for any, it is the first: a plain folder."""
    return max(map(system_named, ["", *NAMES]), key=lambda system: system.evidence(system.owners(files), files))


def _joined(parts: list[Submission]) -> Submission:
    """One student's files, under the name that the newest has."""
    newest = max(parts, key=lambda one: (one.files[0].attachment, one.files[0].modified))
    notes = [note for one in parts for note in one.notes]
    if len(names := sorted({one.student for one in parts})) > 1:
        notes.append(f"{' and '.join(names)} have the same id, and were taken for one.")
    files = [file for one in parts for file in one.files]
    return replace(newest, late=any(one.late for one in parts), files=files, notes=notes)
