"""Name and write the grader's files, in ways that hold on every system and through a kill."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

RESERVED = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\..*)?", re.I)  # devices on Windows
NAME_LETTERS = 50  # Windows allows 260 for a whole path


def safe_id(student: str, taken: set[str]) -> str:
    """A name that any system accepts for a file, and that no other student has in any letter case."""
    plain = "".join("_" if letter in '<>:"/\\|?*' or not letter.isprintable() else letter for letter in student)
    plain = plain[:NAME_LETTERS].strip(". ")
    if RESERVED.fullmatch(plain):
        plain = f"_{plain}"
    candidate, attempt = plain, 0
    while not candidate or candidate.casefold() in taken or (candidate == plain != student):
        attempt += 1
        candidate = f"{plain}-{digest(f'{student}{attempt}')[:6]}"
    return candidate


def digest(content: str | bytes) -> str:
    return hashlib.sha256(_bytes(content)).hexdigest()[:16]


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a kill leaves the old one or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    partial.write_bytes(_bytes(content))
    partial.replace(path)


def write_csv(path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",") -> None:
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    # Excel needs the byte-order mark to read UTF-8, and plain readers trip over it, so plain ASCII goes without.
    content = text.getvalue()
    write_whole(path, content if content.isascii() else f"\ufeff{content}")


def _bytes(content: str | bytes) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content
