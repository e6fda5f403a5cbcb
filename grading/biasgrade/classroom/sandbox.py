"""Confine a kernel with bubblewrap where that works. Everywhere, it gets an environment with no keys in it."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import biaslab
from biasgrade.classroom import limits
from biaslab.paths import kit_path

UNCONFINED = (
    "UNCONFINED: bubblewrap does not work here, so students' code runs with your own rights. It gets no keys, "
    "but it could read your files and use the network. Grade on Linux with bubblewrap, or in a virtual machine."
)
SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts"]
# Before 0.7, as on Ubuntu 22.04, bubblewrap cannot limit the size of /tmp. There it is read-only.
SCRATCH = [["--size", str(limits.FILE_BYTES), "--tmpfs", "/tmp"], ["--dir", "/tmp"]]
PASSED_ON = ["PATH", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
PASSED_ON += ["SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE"]  # Windows's own
PACKAGE = Path(biaslab.__file__).resolve().parent


def confinement_works() -> bool:
    return _scratch() is not None


def confine(command: list[str], work: Path, private: Sequence[Path]) -> list[str]:
    """The command, able to write only in `work`, and to read only Python, the kit's data and `biaslab`."""
    return [*_bubblewrap(work, private, _scratch() or []), *command] if confinement_works() else command


@cache
def _scratch() -> list[str] | None:
    """The first of SCRATCH with which bubblewrap starts Python here, if any."""
    if not shutil.which("bwrap"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for scratch in SCRATCH:
            trial = [*_bubblewrap(work := Path(folder).resolve(), (), scratch), sys.executable, "-c", "import biaslab"]
            if subprocess.run(trial, env=environment(work), capture_output=True, check=False).returncode == 0:
                return scratch
    return None


def environment(work: Path) -> dict[str, str]:
    import matplotlib

    # Without the list of fonts, every kernel would spend seconds making its own.
    (work / ".matplotlib").mkdir(exist_ok=True)
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(fonts, work / ".matplotlib")
    return {
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"], str(work)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "MPLCONFIGDIR": str(work / ".matplotlib"),
        "MPLBACKEND": "agg",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": str(PACKAGE.parent),  # the same biaslab as the grader's
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
    }


def _bubblewrap(work: Path, private: Sequence[Path], scratch: list[str]) -> list[str]:
    kit = kit_path("data").parent
    python: list[str | Path] = [
        sys.prefix,
        sys.base_prefix,
        Path(sys.executable).resolve().parents[1],
        site.getusersitepackages(),
    ]
    visible = [
        path for path in map(Path, [*SYSTEM, *python, PACKAGE, kit / "data"]) if path.exists() and path.parent != path
    ]
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
    command += scratch
    for path in visible:
        command += ["--ro-bind", str(path), str(path)]
    # An installed kit keeps its solutions inside the package, and a class's files may lie anywhere.
    for secret in (path.resolve() for path in (kit / "solutions", kit / "grading", kit / "data/results", *private)):
        if secret.exists() and any(secret.is_relative_to(path.resolve()) for path in visible):
            cover = ["--tmpfs", str(secret), "--remount-ro"] if secret.is_dir() else ["--ro-bind", os.devnull]
            command += [*cover, str(secret)]
    return [*command, "--bind", str(work), str(work), "--remount-ro", "/", "--chdir", str(work), "--"]
