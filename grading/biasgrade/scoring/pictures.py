"""Take the pictures out of a student's text. A name stands in for each, so that no later step reads megabytes."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode

from biasgrade.folder.files import digest
from biaslab.files.whole import write_whole

KINDS = {"png": "png", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg+xml": "svg"}  # and their suffixes
INLINE = re.compile(r"data:image/([\w.+-]+);base64,([A-Za-z0-9+/=]+)")
NAMED = re.compile(r"attachment:([0-9a-f]{16}\.[a-z]{3,4})")
Pictures = dict[str, bytes]  # by a name made from the content, so two cells' `image.png` cannot clash


def lift(source: str, attachments: Mapping[str, Any] | None = None) -> tuple[str, Pictures]:
    """The text, with each picture's address changed to `attachment:NAME`, and the pictures."""
    pictures: Pictures = {}

    def address(kind: str, encoded: str) -> str:
        with suppress(ValueError):
            if kind in KINDS:
                name = f"{digest(raw := b64decode(encoded))}.{KINDS[kind]}"
                pictures[name] = raw
                return f"attachment:{name}"
        return "unreadable-picture"

    for name, bundle in (attachments or {}).items():
        for kind in KINDS:
            if f"image/{kind}" in bundle:
                content = bundle[f"image/{kind}"]
                lifted = address(kind, b64encode(content.encode()).decode() if "<svg" in content else content)
                for spelling in {name, name.replace(" ", "%20"), quote(name)}:
                    source = source.replace(f"attachment:{spelling}", lifted)
    return INLINE.sub(lambda found: address(found[1], found[2]), source), pictures


def in_text_cells(cells: Iterable[NotebookNode]) -> Pictures:
    pictures: Pictures = {}
    for cell in cells:
        if cell.cell_type != "code":
            pictures |= lift(cell.source, cell.get("attachments"))[1]
    return pictures


def data_address(name: str, raw: bytes) -> str:
    """In an <img>, a browser runs none of an SVG's scripts, and fetches nothing for it."""
    kind = name.rpartition(".")[2].replace("svg", "svg+xml")
    return f"data:image/{kind};base64,{b64encode(raw).decode('ascii')}"


def store(pictures: Pictures, folder: Path) -> None:
    for name, raw in pictures.items():
        write_whole(folder / name, raw)


def stored_for(text: str, folder: Path) -> Pictures:
    return {name: (folder / name).read_bytes() for name in NAMED.findall(text) if (folder / name).is_file()}
