"""The `biaslab` command."""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from biaslab.errors import LabError
from biaslab.paths import kit_path
from biaslab.terminal import run_command

START_PAGE = "00_start_here.ipynb"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="biaslab", description="Work on the labs of Bias Lab.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    start = commands.add_parser("start", help="copy the notebooks to a folder, and open them in JupyterLab")
    start.add_argument("folder", nargs="?", type=Path, default=Path("my_work"), metavar="DIR")
    start.add_argument("--solutions", action="store_true", help="also copy the worked solutions")
    start.add_argument("--no-open", action="store_true", help="only copy")
    start.set_defaults(run=_start)

    record = commands.add_parser("record", help="make a shipped recording again, with the real model")
    record.add_argument("what", choices=["ner", "jobs"])
    record.add_argument("--out", type=Path, default=Path("recorded"), metavar="DIR")
    record.set_defaults(run=lambda args: import_module(f"biaslab.{args.what}.recording").record(args.out))
    return run_command(parser, argv)


def _start(args: argparse.Namespace) -> None:
    if args.solutions:
        copy_notebooks(kit_path("solutions"), args.folder / "solutions")
    copy_notebooks(kit_path("notebooks"), args.folder)
    print(f"Your notebooks are in {args.folder.resolve()}", flush=True)
    if args.no_open:
        return
    if not find_spec("jupyterlab"):
        raise LabError(
            "JupyterLab is not installed here. Open the notebooks in your own editor, or use `python run.py`."
        )
    server = subprocess.Popen(jupyter_command(), cwd=args.folder)
    while server.poll() is None:
        # Ctrl-C reaches JupyterLab too, which asks before it stops.
        with suppress(KeyboardInterrupt):
            server.wait()
    if server.returncode > 0:
        raise LabError("JupyterLab stopped with an error. Its reason is above.")


def copy_notebooks(source: Path, folder: Path) -> None:
    """Copy the notebooks that `folder` lacks. One that is there may hold work, and is never replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(source.glob("*.ipynb")):
        if not (folder / notebook.name).exists():
            partial = shutil.copyfile(notebook, folder / f".{notebook.name}.part")
            partial.replace(folder / notebook.name)


def jupyter_command() -> list[str]:
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        print("There is no screen here: open the address printed below in your browser.", flush=True)
        command.append("--no-browser")
    return command


if __name__ == "__main__":
    sys.exit(main())
