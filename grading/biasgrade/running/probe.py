"""Confinement is proved, not assumed: before each run, a worker tries to get out of it."""

import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from biasgrade.running import limits, sandbox
from biasgrade.running.process import Conditions, Process, StoppedError
from biasgrade.running.sandbox import Method
from biaslab.errors import LabError
from biaslab.paths import teachers_files

MARK = ".written-by-the-probe"
HOW_TO_CONFINE = {
    "linux": "Install bubblewrap (`sudo apt install bubblewrap`), or use Linux 5.13 or later with Landlock turned on "
    "and libseccomp installed. As root, it is enough that only root can read the files named above: `chmod go= PATH`.",
    "darwin": "Run the command in Terminal, since one sandbox cannot start inside another. If that fails too, grade in "
    "a Linux virtual machine or container.",
    "win32": "Windows has no confinement of its own. In PowerShell, run `wsl --install`. In the Ubuntu that this gives "
    "you, run `sudo apt update && sudo apt install bubblewrap python3-venv`, clone the kit, and grade there. Your "
    "files are under /mnt/c.",
}


def confinement(private: Sequence[Path]) -> Method:
    """The best method that holds here. Raises LabError if none does."""
    failures = []
    for method in sandbox.methods_here():
        failure = _try_to_escape(method, private)
        if not failure:
            return method
        failures.append(f"  {method}: {failure}")
    lines = ["Students' code cannot be confined here, so none was run.", *failures]
    lines.append(HOW_TO_CONFINE.get(sys.platform, "Grade on Linux or macOS."))
    lines.append("To run it all the same, with your own rights to your files and the network, add --unconfined.")
    raise LabError("\n".join(lines))


def _try_to_escape(method: Method, private: Sequence[Path]) -> str:
    """What went wrong, or ''."""
    with tempfile.TemporaryDirectory() as outside, socket.create_server(("127.0.0.1", 0)) as listener:
        Path(outside, "secret").write_text("not for students", encoding="utf-8")
        places = [path.resolve() for path in (Path(outside), *teachers_files(), *private) if path.exists()]
        to_read = [str(file) for file in map(_a_file_in, places) if file]
        to_write = [place / MARK for place in places if place.is_dir()]
        tries = {"to_read": to_read, "to_write": list(map(str, to_write)), "port": listener.getsockname()[1]}
        try:
            with closing(Process(Conditions(method, private))) as process:
                reply = process.ask("probe", limits.START_SECONDS, **tries)
        except (OSError, StoppedError):
            return "it does not start"
        escapes = [f"read {file}" for file in reply["read"]]
        # A sandbox may have a folder of its own under the same name, so only what arrived outside counts.
        for file in filter(Path.exists, to_write):
            file.unlink()
            escapes.append(f"write in {file.parent}")
        if reply["connected"]:
            escapes.append("reach the network")
    if escapes:
        return f"code could still {', and '.join(escapes)}"
    return "" if reply["can work"] else "code could not read Python's own files"


def _a_file_in(place: Path) -> Path | None:
    files = place.rglob("[!.]*") if place.is_dir() else [place]
    return next((file for file in files if file.is_file() and file.stat().st_size), None)
