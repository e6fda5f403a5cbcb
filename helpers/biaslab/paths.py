"""Where the kit's files are, in a checkout or in an installed package."""

import io
import os
import tempfile
import zipfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from biaslab.errors import LabError

_PACKAGE = Path(__file__).resolve().parent
IS_INSTALLED = (_PACKAGE / "_kit").is_dir()
KIT = _PACKAGE / "_kit" if IS_INSTALLED else _PACKAGE.parents[1]

# An installed kit keeps these folders packed, and opens them only for whoever installed it.
TEACHERS_FOLDERS = ("solutions", "grading")
_PACKED = KIT / "teachers.pack"


def kit_path(folder: str, *parts: str) -> Path:
    """A path under one of the kit's folders, such as `data`.

    >>> kit_path("data", "places.csv").name
    'places.csv'
    """
    root = Path(_unpacked().name) if folder in TEACHERS_FOLDERS and _PACKED.exists() else KIT
    if not (root / folder).is_dir():
        raise LabError(f"This copy of Bias Lab has no {folder}/ folder. Get the full kit, or ask your instructor.")
    return root.joinpath(folder, *parts)


def teachers_files() -> list[Path]:
    return [_PACKED, KIT / "solutions", KIT / "grading" / "labs"]


def cache_path(name: str) -> Path:
    """A file of results that can be worked out again. BIASLAB_CACHE names another folder."""
    folder = Path(os.environ.get("BIASLAB_CACHE") or user_cache_path("biaslab", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


@cache
def _unpacked() -> "tempfile.TemporaryDirectory[str]":
    is_owner = not hasattr(os, "geteuid") or _PACKED.stat().st_uid == os.geteuid()
    # A hub that gives each student a container makes them the owner of its shared Python.
    is_hubs = "JUPYTERHUB_USER" in os.environ and not _PACKED.is_relative_to(Path.home().resolve())
    if is_hubs or not is_owner:
        raise LabError(
            "This copy of Bias Lab is shared, so it does not open the solutions. If you teach with it, clone the kit "
            "into your own folder, and use `python run.py` there."
        )
    with suppress(OSError):  # a read-only disk
        _PACKED.chmod(0o600)
    folder = tempfile.TemporaryDirectory(prefix="biaslab")
    with zipfile.ZipFile(io.BytesIO(zlib.decompress(_PACKED.read_bytes()))) as archive:
        archive.extractall(folder.name)
    return folder
