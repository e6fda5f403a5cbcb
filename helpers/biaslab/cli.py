"""The `biaslab` command."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from biaslab.files.whole import write_whole
from biaslab.paths import kit_path
from biaslab.terminal import open_jupyterlab, run_command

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
    record.add_argument("what", choices=["ner", "jobs", "swap", "credit", "project"])
    record.add_argument("--out", type=Path, default=Path("recorded"), metavar="DIR")
    record.set_defaults(run=lambda args: import_module("biaslab.record").record(args.what, args.out))
    return run_command(parser, argv)


def _start(args: argparse.Namespace) -> None:
    if args.solutions:
        copy_notebooks(kit_path("solutions"), args.folder / "solutions")
    copy_notebooks(kit_path("notebooks"), args.folder)
    print(f"Your notebooks are in {args.folder.resolve()}", flush=True)
    if not args.no_open:
        open_jupyterlab(args.folder, f"/lab/tree/{START_PAGE}")


def copy_notebooks(source: Path, folder: Path) -> None:
    """Copy the notebooks that `folder` lacks. One that is there may hold work, and is never replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(source.glob("*.ipynb")):
        if not (folder / notebook.name).exists():
            write_whole(folder / notebook.name, notebook.read_bytes())


if __name__ == "__main__":
    sys.exit(main())
