"""Name and write the grader's files, in ways that hold on every system."""

import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

from pathvalidate import sanitize_filename
from pathvalidate.handler import ReservedNameHandler

from biaslab.errors import LabError
from biaslab.files.whole import write_whole

NAME_LETTERS = 50  # Windows allows 260 for a whole path
MORE_DEVICES = ["CONIN$", "CONOUT$", *(port + digit for port in ("COM", "LPT") for digit in "¹²³")]
COMPRESSED = (".gz", ".png", ".xz", ".zip")
SPLIT_OFF_FORMULA = re.compile(r'[;\t\r\n](?=[ "]*[=+@-])')


def safe_id(student: str, taken: Container[str]) -> str:
    """A name that any system accepts for a file, and that no other student has in any letter case."""
    short = SPLIT_OFF_FORMULA.sub("_", student[:NAME_LETTERS]).strip(". ")  # grades.csv holds the file's name
    plain = sanitize_filename(
        re.sub(r" +\.", ".", short),  # Windows takes `nul .txt` for a device too
        replacement_text="_",
        reserved_name_handler=ReservedNameHandler.add_leading_underscore,
        additional_reserved_names=MORE_DEVICES,
    )
    if plain == student and plain and plain.casefold() not in taken:
        return plain
    attempt = 1
    while (candidate := f"{plain}-{digest(f'{student}{attempt}')[:6]}").casefold() in taken:
        attempt += 1
    return candidate


def digest(content: str | bytes) -> str:
    raw = content.encode("utf-8", "replace") if isinstance(content, str) else content
    return hashlib.sha256(raw).hexdigest()[:16]


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """Where semicolons separate cells, a spreadsheet heeds only the first cell's quotes, and splits the others."""
    text = io.StringIO()
    plain, quoted = csv.writer(text), csv.writer(text, quoting=csv.QUOTE_ALL)
    for first, *others in rows:
        writer = quoted if re.search("[;\t]", first) else plain
        writer.writerow([first, *(SPLIT_OFF_FORMULA.sub(r"\g<0>'", cell) for cell in others)])
    return text.getvalue()


def write_csv(path: Path, text: str) -> None:
    # Excel needs the byte-order mark to read UTF-8, and plain readers trip over it, so plain ASCII goes without.
    write_whole(path, text if text.isascii() else f"\ufeff{text}")


def require_zip_name(out: Path) -> None:
    if out.suffix.lower() != ".zip":
        raise LabError(f"This writes a zip file. Give --out a name that ends in .zip, not {out.name!r}.")


def write_zip(out: Path, files: Mapping[str, str | bytes | Path]) -> None:
    require_zip_name(out)
    write_whole(out, zipped(files))


def zipped(files: Mapping[str, str | bytes | Path]) -> bytes:
    """With no dates in it, the same files give the same zip."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(files.items()):
            is_script = isinstance(content, str) and content.startswith("#!")
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if is_script else 0o100644) << 16
            data = content.read_bytes() if isinstance(content, Path) else content
            archive.writestr(entry, data, zipfile.ZIP_STORED if name.endswith(COMPRESSED) else zipfile.ZIP_DEFLATED)
    return packed.getvalue()
