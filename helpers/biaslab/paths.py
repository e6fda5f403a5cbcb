"""Where the kit's files are, in a checkout or in an installed package."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from biaslab.errors import LabError

_PACKAGE = Path(__file__).resolve().parent


def kit_path(folder: str, *parts: str) -> Path:
    """A path under one of the kit's folders: `data`, `notebooks` or `solutions`."""
    for root in (_PACKAGE / "_kit", _PACKAGE.parents[1]):
        if (root / folder).is_dir():
            return root.joinpath(folder, *parts)
    raise LabError(f"This copy of Bias Lab has no {folder}/ folder. Get it from the full kit, or ask your instructor.")


def cache_path(name: str) -> Path:
    """A file of results that can be worked out again. BIASLAB_CACHE names another folder."""
    folder = Path(os.environ.get("BIASLAB_CACHE") or user_cache_path("biaslab", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name
