"""What the `biaslab` and `biasgrade` commands share."""

import argparse
import atexit
import errno
import gc
import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from biaslab.errors import LabError

DISK_FULL = "The disk is full: make some room, and run the same command again."
GARBAGE_THRESHOLD = 50_000  # objects. A notebook is thousands, and searching after every 700 slows a class down
KERNEL_STARTUP = Path(__file__).resolve().parent / "notebook" / "kernel_startup.py"
# Defaults only: what a user chooses in JupyterLab's own settings counts for more.
JUPYTERLAB_SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"codeCellConfig": {"lineWrap": True}},
}


def run_command(parser: argparse.ArgumentParser, argv: list[str] | None) -> int:
    """Run the chosen subcommand. A fault that the user can mend is one message, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name in another script must not end a run on a Windows console.
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(GARBAGE_THRESHOLD)
    atexit.register(gc.freeze)  # or Python's last search for garbage adds most of a second
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except LabError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        unexplained = f"{error}. Check the path, and close the file if another program has it open."
        print(DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else unexplained, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command to go on.", file=sys.stderr)
        return 130
    return 0


def open_jupyterlab(folder: Path, page: str) -> None:
    """Serve `folder`, open at `page`, until the user stops the server."""
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url={page}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        print("There is no screen here: open the address printed below in your browser.", flush=True)
        command.append("--no-browser")
    with tempfile.TemporaryDirectory() as settings:
        Path(settings, "overrides.json").write_text(json.dumps(JUPYTERLAB_SETTINGS), encoding="utf-8")
        command.append(f"--LabApp.app_settings_dir={settings}")
        server = subprocess.Popen(command, cwd=folder, env={**os.environ, "PYTHONSTARTUP": str(KERNEL_STARTUP)})
        while server.poll() is None:
            # Ctrl-C reaches JupyterLab too, which asks before it stops.
            with suppress(KeyboardInterrupt):
                server.wait()
    if server.returncode > 0:
        raise LabError("JupyterLab stopped with an error. Its reason is above.")
