"""Set Bias Lab up in .venv, with pinned versions, and run it. Needs only Python 3.11 to 3.14.

  python run.py                  open JupyterLab on the start page; the labs run from recordings
  python run.py models [--gpu]   add the packages that run a live model; with --gpu, those for a graphics card too
  python run.py solve [LAB...]   run the worked solutions, and write them as pages in results/
  python run.py site             build the solutions, as they are stored, into a web site in site/
  python run.py test             run ruff, mypy and the tests
  python run.py grade ...        run `biasgrade grade ...`; likewise its other subcommands
  python run.py record ...       run `biaslab record ...`; likewise `start`
  python run.py install          only install what those of `biasgrade` need

solve, build, record and rerecord add the model packages themselves, unless you put --no-models first.
"""

import ast
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("Bias Lab needs Python 3.11 to 3.14. Get one at python.org.")

import tomllib

WINDOWS = sys.platform == "win32"
KIT = Path(__file__).resolve().parent
PROJECT = tomllib.loads((KIT / "pyproject.toml").read_text(encoding="utf-8"))
PINS = (KIT / "constraints.txt").read_text(encoding="utf-8")
VENV = KIT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if WINDOWS else "bin/python")
SITE_PACKAGES = "Lib/site-packages" if WINDOWS else "lib/*/site-packages"
STAMP = VENV / "biaslab-installed.txt"  # of the last install that ended: a digest of the pins, its parts, its packages

PARTS = {"grading", "models", "gpu", "site", "test"}  # what may be installed, beyond what the labs need
NEEDS = {"start": [], "record": [], "models": ["models"], "site": ["grading", "site"], "test": [*PARTS - {"gpu"}]}
FROM_PIP = {  # uv's variables, and pip's settings. An address may hold a password, so none goes on a command line
    "UV_DEFAULT_INDEX": "index-url",
    "UV_EXTRA_INDEX_URL": "extra-index-url",
    "UV_FIND_LINKS": "find-links",
    "UV_INSECURE_HOST": "trusted-host",
    "SSL_CERT_FILE": "cert",
    "SSL_CLIENT_CERT": "client-cert",
    "HTTP_PROXY": "proxy",
    "HTTPS_PROXY": "proxy",
}
FAILED = """\
The install did not finish; the reason is above. What worked before still works.
- Check your connection and disk space, close JupyterLab, and run the same command again.
- On Debian or Ubuntu, first install python3-venv.
- If a package has no wheel: the labs need macOS 12, or Linux with glibc 2.28, or else use Colab or a JupyterHub.
  On a Mac, live models need macOS 14 and Apple silicon. Every exercise can be done without them."""


def main(args: list[str]) -> int:
    no_models = args[:1] == ["--no-models"]
    command, *options = (args[1:] if no_models else args) or ["start", str(KIT / "my_work")]
    if command in ("-h", "--help", "help") or (command == "models" and options not in ([], ["--gpu"])):
        print(__doc__)
        return 0
    parts = set(NEEDS.get(command, ["grading"]))
    if "grading" in parts and not (KIT / "grading").is_dir():
        sys.exit(f"`{command}` is not in the students' kit, which has no solutions. Use plain `{as_typed()}`.")
    if command == "models" and options:
        parts.add("gpu")
    if any(option.startswith("--site") for option in options):
        parts.add("site")

    if not set_up(parts):
        if command != "start" or not works("-c", "import biaslab, jupyterlab"):
            return 1
        print("Going on with what was installed before.", flush=True)
    runs_a_model = command in ("solve", "build", "record", "rerecord") and not {"--check", "--help", "-h"} & {*options}
    if runs_a_model and not no_models and not set_up({"models"}):
        print("Going on without live models.", flush=True)

    if command in ("models", "install"):
        print("It is installed. In a notebook, run the cells that waited for it again.")
        return 0
    if command == "test":
        os.chdir(KIT)
        return run("ruff", "check") or run("ruff", "format", "--check") or run("mypy") or run("pytest", *options)
    return run("biasgrade.cli" if "grading" in parts else "biaslab.cli", command, *options)


def set_up(parts: set[str]) -> bool:
    """Install these parts beside those that are there, or say why not."""
    digest = hashlib.sha256(f"{PINS}{PROJECT['project']}".encode() + os.fsencode(KIT)).hexdigest()
    stamp = set(STAMP.read_text(encoding="utf-8").split() if STAMP.exists() else [])
    ready = stamp if digest in stamp and works("-c", "import biaslab") else set()
    if ready and parts <= ready:
        return True
    parts = parts | (stamp & PARTS)
    try:
        check_windows(parts)
        make_venv()
        install(parts - ready, doubtful=installed() - ready)  # a broken-off install may have left half a package
        STAMP.write_text("\n".join([digest, *parts, *installed()]), encoding="utf-8")
    except subprocess.CalledProcessError:
        print(FAILED, file=sys.stderr)
        return False
    except OSError as error:
        print(f"{error}. Put the kit in a folder of your own with a short path, and run it there.", file=sys.stderr)
        return False
    return True


def check_windows(parts: set[str]) -> None:
    """The packages' own paths take the rest of Windows' 260 characters. They would install, and then not load."""
    if sys.platform == "win32":
        import winreg

        if sysconfig.get_platform() != "win-amd64":
            sys.exit("Bias Lab needs the x64 build of Python, on an Arm computer too. It is at python.org.")
        if len(str(KIT)) > (59 if "models" in parts else 99):
            settings = winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem")
            if not winreg.QueryValueEx(settings, "LongPathsEnabled")[0]:
                raise OSError("The packages would have paths over Windows' limit of 260 characters")


def make_venv() -> None:
    if not works("-c", "import pip"):
        print(f"Making {VENV}, and installing about 250 MB, once.", flush=True)
        subprocess.check_call([sys.executable, "-m", "venv", VENV, *([] if works("--version") else ["--clear"])])
        for name in ("pip.conf", "pip.ini"):  # what `pip config --site` has set
            with suppress(OSError):
                shutil.copyfile(Path(sys.prefix, name), VENV / name)
    # On Windows, a Python before 3.12.4 misreads an accent in a .pth file. A relative path has none.
    for packages in VENV.glob(SITE_PACKAGES):
        folders = [os.path.relpath(KIT / name, packages) for name in ("helpers", "grading")]
        (packages / "biaslab.pth").write_text("\n".join(folders), encoding="utf-8")


def install(parts: set[str], doubtful: set[str]) -> None:
    """pip fetches uv, which is several times as fast, and which changes nothing until it has every download."""
    subprocess.check_call([PYTHON, "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "uv"], cwd=KIT)
    options, environment = uv_settings(PYTHON)
    uv = [str(PYTHON), "-m", "uv", "pip", "install", "--python", str(PYTHON), "--only-binary", ":all:", *options]
    wanted = requirements(parts) + [f"--reinstall-package={package.split('-')[0]}" for package in doubtful]
    if {"models", "gpu"} & parts:
        wanted += torch_build("gpu" in parts, uv, environment)
    subprocess.check_call([*uv, *wanted], cwd=KIT, env=environment)
    if "grading" in parts:  # a sandbox cannot store compiled code, and would compile pandas for every student
        unused = r"\W(tests|torch|torchgen|transformers|sympy|networkx|openai|mypyc?|playwright|sphinx|debugpy)\W"
        works("-m", "compileall", "-qq", "-j", "0", "-x", unused, ".venv/Lib" if WINDOWS else ".venv/lib")


def installed() -> set[str]:
    return {path.name for path in VENV.glob(f"{SITE_PACKAGES}/*.dist-info")}


def requirements(parts: set[str]) -> list[str]:
    only_for_grading = tuple(PROJECT["tool"].get("biasgrade", {}).get("instructor-only", []))
    base, extras = PROJECT["project"]["dependencies"], PROJECT["project"]["optional-dependencies"]
    lines = [line for line in base if "grading" in parts or not line.startswith(only_for_grading)]
    return lines + [line for part in sorted(parts) for line in extras.get(part, [])]


def torch_build(gpu: bool, uv: list[str], environment: dict[str, str]) -> list[str]:
    """The first that can be had, or else the usual one, which has GPU libraries on Linux alone."""
    torch = ["--reinstall-package", "torch", "torch"]  # or any build that is there would do
    builds = [] if "--no-index" in uv else [["--torch-backend", "auto" if gpu else "cpu"]]
    if not gpu:
        pin = next(word for word in PINS.split() if word.startswith("torch=="))
        builds = [[f"{pin}+cpu"], *builds] if sys.platform == "linux" else [[]]
    build = next((one for one in builds if works(*uv[1:], "--dry-run", *one, *torch, environment=environment)), [])
    is_large = gpu or (sys.platform == "linux" and not build)
    print(f"The model packages add {'up to 3.5 GB. Ctrl-C stops it' if is_large else 'about 300 MB'}.", flush=True)
    return [*build, *torch]


def uv_settings(python: Path) -> tuple[list[str], dict[str, str]]:
    """The options and variables with which uv takes its packages from where `pip install` would."""
    listed = subprocess.check_output([python, "-X", "utf8", "-m", "pip", "config", "list"], encoding="utf-8")
    pip = {"cert": os.environ.get("REQUESTS_CA_BUNDLE", "")}
    for section in ("global.", "install.", ":env:."):  # each overrules those before it
        for line in listed.splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                pip[name] = ("," if name == "find-links" else " ").join(ast.literal_eval(value).split())
    options = ["--no-config", "--system-certs", "--index-strategy", "unsafe-best-match", "-c", "constraints.txt"]
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    own = {"UV_HTTP_TIMEOUT": "180", "UV_LINK_MODE": "copy" if WINDOWS else "clone"}  # OneDrive refuses hard links
    return options, own | os.environ | {variable: pip[name] for variable, name in FROM_PIP.items() if pip.get(name)}


def works(*args: str, environment: dict[str, str] | None = None) -> bool:
    try:
        return subprocess.run([PYTHON, *args], cwd=KIT, env=environment, capture_output=True).returncode == 0
    except OSError:
        return False


def as_typed() -> str:
    """The words with which this user runs this file."""
    name = "py" if WINDOWS and shutil.which("py") else Path(sys.executable).name
    words = [name if shutil.which(name) else sys.executable, sys.argv[0]]
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def run(*module: str) -> int:
    """Run a module in .venv as if that were activated, so that kernels and subcommands come from it too."""
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    child = subprocess.Popen([PYTHON, "-m", *module], env=os.environ | {"PATH": path, "BIASLAB_COMMAND": as_typed()})
    while True:
        with suppress(KeyboardInterrupt):  # Ctrl-C reaches the child too, which decides how to stop
            return child.wait()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to go on.")
