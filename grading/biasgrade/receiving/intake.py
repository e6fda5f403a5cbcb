"""Split a download into students, by the LMS that made it. No zip is ever unpacked to disk."""

import posixpath
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from biasgrade.folder.flags import counted
from biasgrade.receiving.lms import SYSTEMS, canvas, folder, system_named
from biasgrade.receiving.lms.shapes import File, Submission
from biaslab.errors import LabError

__all__ = ["File", "Submission", "describe", "folder_files", "open_download", "zip_files"]

CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


@contextmanager
def open_download(
    source: Path, lms: str | None = None, known: Collection[str] = (), labs: int = 1
) -> Iterator[list[Submission]]:
    """`lms` is a key of SYSTEMS, or "folder"; with none, the names decide. `known` are the students of earlier runs."""
    expected = folder.Expected(known, labs, settled=bool(lms))
    if source.is_dir():
        yield _students(list(folder_files(source)), source, lms, expected)
    elif archive := _as_zip(source):
        with archive:
            yield _students(zip_files(archive), source, lms, expected)
    elif source.suffix == ".ipynb" and source.is_file():
        yield _students([_on_disk(source, source.parent)], source, lms, expected)
    else:
        problem = "is not a whole zip file" if source.exists() else "does not exist"
        raise LabError(f"{source} {problem}. Give a folder of submissions, or download the zip from your LMS again.")


def describe(download: list[Submission]) -> str:
    """What the download was taken for, and each guess that went into it."""
    lms = max(one.lms for one in download)
    kind = f"{SYSTEMS[lms].NAME}'s download" if lms else folder.NAME
    notes = dict.fromkeys(note for one in download for note in one.notes)
    return "\n  ".join([f"Read as {kind}, with {counted(len(download), 'hand-in')}. If it is not, use --from.", *notes])


def _as_zip(source: Path) -> zipfile.ZipFile | None:
    with suppress(FileNotFoundError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return zipfile.ZipFile(source)
    return None


def folder_files(root: Path) -> Iterator[File]:
    def walk(parent: Path) -> Iterator[File]:
        for path in sorted(parent.iterdir()):
            if _is_clutter(path.name):
                continue
            inside = list(walk(path)) if path.is_dir() and not path.is_symlink() else []
            yield from inside or [_on_disk(path, root)]

    return walk(root)


def zip_files(archive: zipfile.ZipFile) -> list[File]:
    files = []
    for entry in archive.infolist():
        name = entry.filename
        if not entry.flag_bits & 0x800:
            # macOS and Linux write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode("utf-8")
        parts = [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part.strip(".")]
        if parts and not any(map(_is_clutter, parts)):
            modified = 0.0
            with suppress(ValueError, OSError):
                modified = datetime(*entry.date_time).timestamp()
            opener = None if entry.is_dir() else partial(archive.open, entry)
            files.append(File(PurePosixPath(*parts), entry.file_size, modified, opener, stamp=entry.CRC))
    folders = {parent for file in files for parent in file.path.parents}
    return [file for file in files if file.open or file.path not in folders]


def _on_disk(path: Path, root: Path) -> File:
    name = PurePosixPath(unicodedata.normalize("NFC", path.relative_to(root).as_posix()))
    if not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
        return File(name, 0, 0, None)
    about = path.stat()
    return File(name, about.st_size, about.st_mtime, lambda: path.open("rb"), stamp=about.st_ctime_ns)


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith((".", "~$"))


def _students(files: list[File], source: Path, lms: str | None, expected: folder.Expected) -> list[Submission]:
    if not files:
        raise LabError(f"{source} holds no files. Give the folder or the zip that has the submissions in it.")
    owned = _owned(files, source, lms)
    rest = [file for file in files if file not in owned]
    if owned:
        # What stands beside an LMS's own files was added by hand, but for Brightspace's list of them.
        top = posixpath.commonpath([file.path.parent for file in files])
        rest = [replace(file, path=file.path.relative_to(top)) for file in rest if file.path.name != "index.html"]
    is_zip = source.is_file() and not owned
    plain = folder.owners(rest, source.resolve().stem, is_zip, expected)
    if owned:
        for one in plain:
            one.notes.append(f"{one.student} has no name of the LMS's, and was read as in a plain folder.")

    students = defaultdict(list)
    for one in [*owned.values(), *plain]:
        students[one.lms, one.lms_id or one.student].append(one)
    return sorted(map(_joined, students.values()), key=lambda one: one.student)


def _owned(files: list[File], source: Path, lms: str | None) -> dict[File, Submission]:
    if lms == "folder":
        return {}
    if lms:
        system = system_named(lms)
        if owned := system.owners(files):
            return owned
        raise LabError(
            f"No file in {source} is named as in {system.NAME}'s download: one is {files[0].path}. Check --from, or "
            "download it again and rename nothing."
        )
    found = {name: system.owners(files) for name, system in SYSTEMS.items()}
    if 2 * len(found["canvas"]) < len(files) or canvas.only_looks_like_it(found["canvas"]):
        del found["canvas"]
    return max(found.values(), key=len)


def _joined(parts: list[Submission]) -> Submission:
    """One student's files, under the name that the newest has."""
    newest = max(parts, key=lambda one: (one.files[0].attachment, one.files[0].modified))
    notes = [note for one in parts for note in one.notes]
    if len(names := sorted({one.student for one in parts})) > 1:
        notes.append(f"{' and '.join(names)} have the same id, and were taken for one.")
    files = [file for one in parts for file in one.files]
    return replace(newest, late=any(one.late for one in parts), files=files, notes=notes)
