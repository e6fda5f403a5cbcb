"""Write a file so that a kill or a full disk leaves the old one or the new one, and never a part."""

import gzip
import io
from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    try:
        partial.write_bytes(content.encode("utf-8", "replace") if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_gzip(path: Path, text: str) -> None:
    packed = io.BytesIO()
    # With no time and no file name in the header. gzip.compress would name the system there, under some Pythons.
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
        file.write(text.encode("utf-8"))
    write_whole(path, packed.getvalue())
