"""The files that students uploaded, in a folder or in a zip. No zip is ever unpacked to disk."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    modified: float
    open: Callable[[], IO[bytes]] | None  # None for an empty folder, a receipt, or a link out of the download
    attachment: int = 0  # the upload's number, where the LMS tells their order: a later one has a higher
    is_timed: bool = False  # `modified` is when it was uploaded, and not perhaps when it was downloaded
    stamp: int = 0  # changes whenever its bytes do

    def uploaded(self, time: datetime, by: str) -> "File":
        """With the time that the LMS wrote into its name."""
        # One number means one upload, so the last digits keep apart those who hand in at the same moment.
        number = int(f"{time:%Y%m%d%H%M%S}{zlib.crc32(by.encode(errors='replace')):010}")
        return replace(self, modified=time.timestamp(), attachment=number, is_timed=True)


@dataclass
class Submission:
    student: str
    lms: str = ""
    lms_id: str = ""
    late: bool = False
    files: list[File] = field(default_factory=list)
    upload: str = ""  # the name under which the LMS takes feedback back
    notes: list[str] = field(default_factory=list)  # what was guessed, for the instructor to check


def folder_files(root: Path, inside: Path | None = None) -> Iterator[File]:
    for path in sorted((inside or root).iterdir()):
        if not _is_clutter(path.name):
            deeper = list(folder_files(root, path)) if path.is_dir() and not path.is_symlink() else []
            yield from deeper or [file_on_disk(path, root)]


def file_on_disk(path: Path, root: Path) -> File:
    name = PurePosixPath(unicodedata.normalize("NFC", path.relative_to(root).as_posix()))
    if not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
        return File(name, 0, 0, None)
    about = path.stat()
    return File(name, about.st_size, about.st_mtime, lambda: path.open("rb"), stamp=about.st_ctime_ns)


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


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith((".", "~$"))
