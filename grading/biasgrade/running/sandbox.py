"""Confine a process with bubblewrap where that works. Everywhere, it gets an environment with no keys in it."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import biasgrade
import biaslab
from biasgrade.running import limits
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
PACKAGES = [Path(biaslab.__file__).resolve().parent, Path(biasgrade.__file__).resolve().parent]  # code, and no secret


def confinement_works() -> bool:
    return _scratch() is not None


def confine(command: list[str], work: Path, private: Sequence[Path]) -> list[str]:
    """The command, able to write only in `work`, and to read only Python, the kit's data and its two packages."""
    return [*_bubblewrap(work, private, _scratch() or []), *command] if confinement_works() else command


def shelter(command: list[str]) -> list[str]:
    """The fork server's command. A fork can reach its parent's program as /proc/self/exe, so that is read-only."""
    if not confinement_works():
        return command
    python = str(Path(sys.executable).resolve())
    return [_program(), "--unshare-user", "--dev-bind", "/", "/", "--ro-bind", python, python, "--", *command]


@cache
def _scratch() -> list[str] | None:
    """The first of SCRATCH with which bubblewrap starts Python here, if any."""
    if not shutil.which("bwrap"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for scratch in SCRATCH:
            work = Path(folder).resolve()
            trial = [*_bubblewrap(work, (), scratch), sys.executable, "-c", "import biaslab"]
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
        "HF_HUB_OFFLINE": "1",
        "MPLBACKEND": "agg",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(str(package.parent) for package in PACKAGES),  # the same code as the grader's
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
    }


def _bubblewrap(work: Path, private: Sequence[Path], scratch: list[str]) -> list[str]:
    kit = kit_path("data").parent
    python = [sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parents[1]), site.getusersitepackages()]
    wanted = [*map(Path, [*SYSTEM, *python]), *PACKAGES, kit / "data"]
    visible = [path for path in wanted if path.exists() and path.parent != path]
    # An installed kit keeps its solutions inside the package, a clone may lie under /usr, and so may a class's files.
    secrets = [kit / name for name in ("solutions", "grading/labs", "data/results")] + list(private)
    if kit not in visible:
        secrets.append(kit)
    covered = [
        secret
        for secret in (path.resolve() for path in secrets)
        if secret.exists() and any(secret.is_relative_to(path.resolve()) for path in visible)
    ]
    mounts = [(path, ["--ro-bind", str(path), str(path)]) for path in visible]
    mounts += [(path, _cover(path)) for path in covered]

    command = [_program(), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", *scratch]
    for _, options in sorted(mounts, key=lambda mount: len(mount[0].parts)):
        command += options
    command += ["--bind", str(work), str(work)]
    for folder in ["/dev", *(str(path) for path in covered if path.is_dir()), "/"]:
        command += ["--remount-ro", folder]
    return [*command, "--chdir", str(work), "--"]


def _cover(secret: Path) -> list[str]:
    return ["--tmpfs", str(secret)] if secret.is_dir() else ["--ro-bind", os.devnull, str(secret)]


def _program() -> str:
    return shutil.which("bwrap") or "bwrap"
