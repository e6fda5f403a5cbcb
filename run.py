"""Set Bias Lab up in .venv, with pinned versions, and run it. Needs only Python 3.11 or later.

  python run.py                  open JupyterLab on the start page
  python run.py solve [LAB...]   run the worked solutions, and write them as pages in results/
  python run.py site             build the solutions, as they are stored, into a web site in site/
  python run.py test             run ruff, mypy and the tests
  python run.py grade ...        run `biasgrade grade ...`; likewise its other subcommands
  python run.py record ...       run `biaslab record ...`; likewise `start`

Put --no-models first to leave out torch and transformers: the labs then run from recordings alone.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent
VENV = KIT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "biaslab-installed.txt"  # which pins and extras are installed, or UNFINISHED
UNFINISHED = "unfinished"
FULL_KIT = (KIT / "grading").is_dir()


def main(args: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Bias Lab needs Python 3.11 or later, and this is {platform.python_version()}. See python.org.")
    no_models = args[:1] == ["--no-models"]
    args = args[no_models:] or ["start", str(KIT / "my_work")]
    if args[0] in ("-h", "--help", "help"):
        print(__doc__)
        return 0
    for_learners = args[0] in ("start", "record")
    if not (for_learners or FULL_KIT):
        sys.exit(f"`{args[0]}` is not in the students' kit, which has no solutions. Use plain `python run.py`.")
    if args[0] == "test":
        set_up({"models", "site", "test"})
        steps = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["pytest", *args[1:]]]
        return next((status for status in (run(step, KIT) for step in steps) if status), 0)
    # Grading needs no model, and torch is not built for Intel Macs.
    intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    runs_models = for_learners or args[0] in ("solve", "build", "rerecord")
    extras = {"models": runs_models and not (no_models or intel_mac), "site": args[0] == "site"}
    set_up({extra for extra, wanted in extras.items() if wanted})
    return run(["biaslab.cli" if for_learners else "biasgrade.cli", *args])


def set_up(extras: "set[str]") -> None:
    pins = (KIT / "constraints.txt").read_bytes() + (KIT / "pyproject.toml").read_bytes()
    version = hashlib.sha256(pins + os.fsencode(KIT)).hexdigest()
    stamp = STAMP.read_text(encoding="utf-8").split() if STAMP.exists() else []
    if stamp[:1] == [version] and extras <= set(stamp[1:]) and works("-c", "import biaslab"):
        return
    extras = extras | set(stamp[1:])
    print(f"Setting up in {VENV}\nThis downloads up to {download_size('models' in extras)}, once.", flush=True)
    # pip takes a half-written package for a whole one, so a broken-off install starts afresh. Downloads are cached.
    if stamp == [UNFINISHED] or not works("-m", "pip", "--version"):
        shutil.rmtree(VENV, ignore_errors=True)
        if subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
            sys.exit("Could not make .venv. On Debian or Ubuntu, install python3-venv; then run this again.")
    STAMP.write_text(UNFINISHED, encoding="utf-8")
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    install = ["pip", "install", "--quiet", "--disable-pip-version-check", "-c", "constraints.txt"]
    print("Installing. This takes a few minutes, and says nothing until it ends.", flush=True)
    if run([*install, "--editable", project], KIT):
        sys.exit(
            "The install did not finish; the reason is above. Check your connection and disk space, and run the "
            "same command again. If torch is the trouble, use `python run.py --no-models`."
        )
    STAMP.write_text(" ".join([version, *sorted(extras)]), encoding="utf-8")


def download_size(models: bool) -> str:
    if not models:
        return "250 MB"
    gpu_libraries = "3.5 GB (torch for Linux brings GPU libraries; --no-models needs 250 MB)"
    return gpu_libraries if sys.platform == "linux" else "500 MB"


def works(*args: str) -> bool:
    try:
        return subprocess.run([str(PYTHON), *args], capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def run(module: "list[str]", folder: "Path | None" = None) -> int:
    """Run a module in .venv as if that were activated, so that kernels and subcommands come from it too."""
    environment = {**os.environ, "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
    child = subprocess.Popen([str(PYTHON), "-m", *module], cwd=folder, env=environment)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            pass  # Ctrl-C reaches the child too, which decides how to stop.


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
