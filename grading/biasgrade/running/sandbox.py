"""What a student's code may see, and the ways to hold it to that. `probe` finds which of them works here."""

import os
import shutil
import site
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

import biasgrade
import biaslab
from biaslab.paths import KIT, teachers_files

LINUX_FILES = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/fonts",
]
MACOS_FILES = [
    "/usr",
    "/bin",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Fonts",
]
MACOS_FILES += ["/private/var/db/dyld", "/private/var/db/timezone", "/opt/homebrew/Cellar", "/opt/local/lib"]
PASSED_ON = ["PATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
PASSED_ON += ["SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE"]  # Windows's own
PACKAGES = [Path(biaslab.__file__).resolve().parent, Path(biasgrade.__file__).resolve().parent]  # code, and no secret


class Method(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    BUBBLEWRAP_AFRESH = "bubblewrap, with a new Python for each student"  # before Linux 5.8, a fork cannot enter it
    LANDLOCK_AND_USER = "Landlock and another user"
    LANDLOCK = "Landlock"
    USER = "another user"
    SEATBELT = "macOS's own sandbox"
    NONE = "nothing"


@dataclass(frozen=True)
class View:
    """Python, the kit's two packages and its data, less anything private that lies among them."""

    readable: list[Path]
    hidden: list[Path]


def methods_here() -> list[Method]:
    """The best first."""
    if sys.platform == "darwin":
        return [Method.SEATBELT]
    if sys.platform != "linux":
        return []
    methods = [Method.BUBBLEWRAP, Method.BUBBLEWRAP_AFRESH] if shutil.which("bwrap") else []
    if os.geteuid() == 0:
        return [*methods, Method.LANDLOCK_AND_USER, Method.LANDLOCK, Method.USER]
    return [*methods, Method.LANDLOCK]


def view_without(private: Sequence[Path]) -> View:
    readable = _readable()
    # An installed kit keeps its solutions inside the package, a clone may lie under /usr, and so may a class's files.
    secrets = [path.resolve() for path in (*teachers_files(), *private) if path.exists()]
    targets = set(readable.values())
    hidden = [secret for secret in secrets if targets.intersection([secret, *secret.parents])]
    return View(list(readable), hidden)


@cache
def _readable() -> dict[Path, Path]:
    """Each path, and where it leads."""
    system = MACOS_FILES if sys.platform == "darwin" else LINUX_FILES
    python = [sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parents[1]), site.getusersitepackages()]
    wanted = [*map(Path, [*system, *python]), *PACKAGES, KIT / "data"]
    return {path: path.resolve() for path in wanted if path.exists() and path.parent != path}


def give_fonts(work: Path) -> None:
    """Without matplotlib's list of them, a new Python would spend seconds making its own."""
    import matplotlib

    (work / ".matplotlib").mkdir(exist_ok=True)
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(fonts, work / ".matplotlib")


def environment(work: Path) -> dict[str, str]:
    """With none of the user's keys in it."""
    return {
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"], str(work)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # its own reserves a gigabyte, which the memory limit would count
        "MPLCONFIGDIR": str(work / ".matplotlib"),
        "HF_HUB_OFFLINE": "1",
        "MPLBACKEND": "agg",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(str(package.parent) for package in PACKAGES),  # the same code as the judge's
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
    }
