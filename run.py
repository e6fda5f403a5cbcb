"""Set Bias Lab up in .venv, with pinned versions, and run it. Needs only Python 3.11 to 3.14.

  python run.py                  open JupyterLab on the start page; the labs run from recordings
  python run.py models [--gpu]   add the packages that run a live model; with --gpu, those for a graphics card too
  python run.py solve [LAB...]   run the worked solutions, and write them as pages in results/
  python run.py site             build the solutions, as they are stored, into a web site in site/
  python run.py test             run ruff, mypy and the tests
  python run.py grade ...        run `biasgrade grade ...`; likewise its other subcommands
  python run.py record ...       run `biaslab record ...`; likewise `start`

solve, build, record and rerecord add the model packages themselves, unless you put --no-models first.
"""

# An old Python must get as far as the message that it is too old: so no `:=`, and new types are in quotes.
import ast
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

KIT = Path(__file__).resolve().parent
VENV = KIT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SITE_PACKAGES = "Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"
STAMP = VENV / "biaslab-installed.txt"  # a digest of the pins, then the parts that are installed
BEFORE = VENV / "biaslab-before.txt"  # until an install has ended: what was there before it
FULL_KIT = (KIT / "grading").is_dir()

PARTS = {"grading", "models", "gpu", "site", "test"}  # what may be installed, beyond what the labs need
PYTHONS = [(3, 11), (3, 12), (3, 13), (3, 14)]
OLDEST_MACOS = {"labs": 12, "models": 14}
OLDEST_GLIBC = (2, 28)
LONGEST_FOLDER = {"labs": 99, "models": 59}  # the packages' own paths take the rest of Windows' 260 characters


class InstallError(Exception):
    """Why the packages cannot be installed, and what to do."""


def main(args: "list[str]") -> int:
    if sys.version_info < PYTHONS[0]:
        sys.exit(obstacle("labs"))
    no_models = args[:1] == ["--no-models"]
    args = (args[1:] if no_models else args) or ["start", str(KIT / "my_work")]
    command = args[0]
    if command in ("-h", "--help", "help") or (command == "models" and args[1:] not in ([], ["--gpu"])):
        print(__doc__)
        return 0 if args[-1] in ("-h", "--help", "help") else 2
    for_learners = command in ("start", "models", "record")
    if not (for_learners or FULL_KIT):
        sys.exit(f"`{command}` is not in the students' kit, which has no solutions. Use plain `{as_typed()}`.")

    try:
        set_up(parts_for(args, no_models))
    except (InstallError, OSError) as error:
        print(error, file=sys.stderr)
        if command != "start" or not STAMP.exists() or not works("-c", "import biaslab, jupyterlab"):
            return 1
        print("Going on with what was installed before.", flush=True)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to go on.", file=sys.stderr)
        return 130

    if command == "models":
        print("The model packages are installed. In your notebook, run the cells that waited for them again.")
        return 0
    if command == "test":
        failed = run(["ruff", "check", "."], KIT) or run(["ruff", "format", "--check", "."], KIT)
        return failed or run(["mypy"], KIT) or run(["pytest", *args[1:]], KIT)
    return run(["biaslab.cli" if for_learners else "biasgrade.cli", *args])


def parts_for(args: "list[str]", no_models: bool) -> "set[str]":
    command = args[0]
    if command == "models":
        return {"models", "gpu"} if "--gpu" in args else {"models"}
    needs = {"start": [], "record": [], "site": ["grading", "site"], "test": ["grading", "models", "site", "test"]}
    parts = set(needs.get(command, ["grading"]))
    if any(arg.startswith("--site") for arg in args):
        parts.add("site")
    runs_nothing = {"--check", "--help", "-h"} & set(args)
    if command in ("solve", "build", "record", "rerecord") and not (no_models or runs_nothing):
        if obstacle("models"):
            print(obstacle("models"))
        else:
            parts.add("models")
    return parts


def obstacle(part: str) -> str:
    """Why the pins for "labs" or "models" cannot serve this computer, and what to use. Empty if they can."""
    if sys.version_info[:2] not in PYTHONS:
        return f"Bias Lab needs Python 3.11 to 3.14, and this is {platform.python_version()}. Get 3.14 at python.org."
    what, instead = "Bias Lab's packages", "Use Google Colab or a JupyterHub: the kit's README says how."
    if part == "models":
        what, instead = "The model packages", "Every exercise can be done without them, from the recordings."
    system = platform.system()
    if system == "Windows" and sysconfig.get_platform() != "win-amd64":
        return "Bias Lab needs the x64 build of Python, on an Arm computer too. It is at python.org."
    if system == "Windows" and len(str(KIT)) > LONGEST_FOLDER[part] and not long_paths_allowed():
        return f"{what} would have paths over Windows' limit of 260 characters. Move the kit to, say, C:\\bias-lab."
    if system == "Darwin" and part == "models" and platform.machine() == "x86_64":
        return f"{what} are not built for Intel Macs, or for an Intel Python on a newer Mac. {instead}"
    # Some Pythons call every macOS 10.16. The kernel's number is true: 21 for macOS 12.
    if system == "Darwin" and int(platform.release().split(".")[0]) - 9 < OLDEST_MACOS[part]:
        return f"{what} need macOS {OLDEST_MACOS[part]} or later. {instead}"
    if system == "Linux":
        library, version = platform.libc_ver()
        if library != "glibc" or tuple(map(int, version.split(".")[:2])) < OLDEST_GLIBC:
            return f"{what} need a Linux with glibc 2.28 or later, such as Debian 10 or Ubuntu 20.04. {instead}"
    return ""


def long_paths_allowed() -> bool:
    if sys.platform == "win32":
        import winreg

        settings = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return False


def set_up(parts: "set[str]") -> None:
    pins = (KIT / "constraints.txt").read_bytes() + repr(pyproject()["project"]).encode("utf-8")
    digest = hashlib.sha256(pins + os.fsencode(KIT)).hexdigest()
    stamp = set(read_lines(STAMP))
    is_current = digest in stamp and works("-c", "import biaslab")
    if is_current and parts <= stamp and not BEFORE.exists():
        return
    parts = parts | (stamp & PARTS)
    why = obstacle("labs") or (obstacle("models") if "models" in parts else "")
    if why:
        raise InstallError(why)
    if not os.access(KIT, os.W_OK):
        raise InstallError(f"{KIT} is read-only. Copy the kit to a folder of your own, and run it there.")
    with (KIT / ".venv-lock").open("wb") as file:
        lock(file)
        undo_unfinished_install()
        if is_current and parts <= stamp:
            return
        if not is_current and not works("-m", "pip", "--version"):
            make_venv()
        new_parts = parts - stamp if is_current else parts
        write_lines(BEFORE, contents())
        try:
            install(new_parts, reinstall=STAMP.exists() and not is_current)
            BEFORE.unlink()
        finally:
            undo_unfinished_install()
        if "grading" in new_parts:
            compile_packages()
        write_lines(STAMP, [digest, *sorted(parts)])


def lock(file: "IO[bytes]") -> None:
    """Or a second run.py would undo the first one's install. The system frees a killed one's lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError) as error:
        raise InstallError(f"Another `{as_typed()}` is installing here. Let it finish.") from error
    except OSError:
        pass  # some network drives have no locks


def make_venv() -> None:
    if Path(sys.prefix).resolve() == VENV.resolve():
        raise InstallError(".venv must be made afresh, and this Python is inside it. Run `deactivate`, and try again.")
    print(f"Making {VENV}, and installing about 250 MB, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        raise InstallError("Could not make .venv. On Debian or Ubuntu, install python3-venv; then run this again.")
    for name in ("pip.conf", "pip.ini"):  # what `pip config --site` has set
        with suppress(FileNotFoundError):
            shutil.copyfile(Path(sys.prefix, name), VENV / name)


def contents() -> "list[str]":
    patterns = [f"{SITE_PACKAGES}/*", "etc/jupyter/*/*", "share/jupyter/labextensions/*"]
    return [path.relative_to(VENV).as_posix() for pattern in patterns for path in VENV.glob(pattern)]


def undo_unfinished_install() -> None:
    """Half a package would pass for a whole one."""
    if BEFORE.exists():
        for name in set(contents()) - set(read_lines(BEFORE)):
            if (VENV / name).is_dir():
                shutil.rmtree(VENV / name)
            else:
                (VENV / name).unlink()
        BEFORE.unlink()


def install(parts: "set[str]", reinstall: bool) -> None:
    """pip fetches uv, which is several times as fast, and which changes nothing until it has every download."""
    options, environment = for_uv(pip_settings(PYTHON))
    uv = [str(PYTHON), "-m", "uv", "pip", "install", "--python", str(PYTHON), *options]

    def step(*command: str) -> None:
        if subprocess.call(command, cwd=KIT, env=environment):
            raise InstallError(
                "The install did not finish; the reason is above. What worked before still works. Check your "
                "connection and disk space, close JupyterLab, and run the same command again."
            )

    def can_get(*args: str) -> bool:
        return subprocess.run([*uv, "--dry-run", *args], cwd=KIT, env=environment, capture_output=True).returncode == 0

    step(str(PYTHON), "-m", "pip", "install", "-q", "--disable-pip-version-check", "-c", "constraints.txt", "uv")
    if reinstall or not STAMP.exists():
        step(*uv, "--no-deps", "--reinstall", "--editable", ".")
        # On Windows, a Python before 3.12.4 misreads an accent in a .pth file. A relative path has none.
        for file in VENV.glob(f"{SITE_PACKAGES}/*biaslab.pth"):
            write_lines(file, [os.path.relpath(KIT / name, file.parent) for name in ("helpers", "grading")])
    wanted = ["--reinstall"] if reinstall else []
    if {"models", "gpu"} & parts:
        torch = ["--reinstall-package", "torch", "torch"]  # or any build that is there would do
        sources = torch_sources("gpu" in parts, offline="--no-index" in options)
        source = next((one for one in sources if can_get(*one, *torch)), [])
        is_large = "gpu" in parts or (platform.system() == "Linux" and not source)
        size = "up to 3.5 GB, with GPU libraries. Ctrl-C stops it safely" if is_large else "about 300 MB"
        print(f"The model packages add {size}.", flush=True)
        wanted += [*source, *torch]
    step(*uv, "--only-binary", ":all:", *wanted, *requirements(parts))


def compile_packages() -> None:
    """A grader's sandbox cannot store compiled code, and would compile pandas again for every student."""
    print("Compiling the packages, so that they load quickly.", flush=True)
    unused = r"\W(tests|torch|torchgen|transformers|sympy|networkx|openai|mypyc?|playwright|sphinx|debugpy)\W"
    works("-m", "compileall", "-qq", "-j", "0", "-x", unused, ".venv/Lib" if os.name == "nt" else ".venv/lib")


def torch_sources(gpu: bool, offline: bool) -> "list[list[str]]":
    """uv's arguments for the right build, the best first. The usual one has GPU libraries on Linux alone."""
    from_its_makers = [] if offline else [["--torch-backend", "auto" if gpu else "cpu"]]
    if gpu:
        return from_its_makers
    pin = next(line.split()[0] for line in read_lines(KIT / "constraints.txt") if line.startswith("torch=="))
    return [[f"{pin}+cpu"], *from_its_makers] if platform.system() == "Linux" else []


def requirements(parts: "set[str]") -> "list[str]":
    project = pyproject()["project"]
    lines: list[str] = project["dependencies"]
    if FULL_KIT and "grading" not in parts:
        left_out = tuple(pyproject()["tool"]["biasgrade"]["instructor-only"])
        lines = [line for line in lines if not line.startswith(left_out)]
    return lines + [line for part in sorted(parts) for line in project["optional-dependencies"].get(part, [])]


def pyproject() -> "dict[str, Any]":
    import tomllib

    return tomllib.loads((KIT / "pyproject.toml").read_text(encoding="utf-8"))


def pip_settings(python: Path) -> "dict[str, str]":
    """What `pip install` would use, from its files and its variables."""
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    listed = subprocess.run([str(python), "-m", "pip", "config", "list"], env=environment, capture_output=True)
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in listed.stdout.decode("utf-8").splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def for_uv(settings: "dict[str, str]") -> "tuple[list[str], dict[str, str]]":
    """pip's settings as uv's options and variables. An address may hold a password, so none is on a command line."""
    # Like pip, take the best match from all of the indexes.
    options = ["--no-config", "--no-python-downloads", "--index-strategy", "unsafe-best-match"]
    for file in ["constraints.txt", *settings.get("constraint", "").split()]:
        options += ["--constraints", file]
    for pips, uvs in [("no-index", "--no-index"), ("no-cache-dir", "--no-cache")]:
        if settings.get(pips, "").lower() in ("1", "true", "yes", "on", "y", "t"):
            options.append(uvs)
    variables = {
        "UV_DEFAULT_INDEX": settings.get("index-url"),
        "UV_EXTRA_INDEX_URL": " ".join(settings.get("extra-index-url", "").split()),
        "UV_FIND_LINKS": ",".join(settings.get("find-links", "").split()),
        "UV_INSECURE_HOST": " ".join(settings.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": settings.get("timeout", settings.get("default-timeout", "")).partition(".")[0],
        "UV_KEYRING_PROVIDER": "subprocess" if settings.get("keyring-provider") == "subprocess" else "",
        "SSL_CERT_FILE": settings.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE"),
        "SSL_CLIENT_CERT": settings.get("client-cert"),
        "HTTP_PROXY": settings.get("proxy"),
        "HTTPS_PROXY": settings.get("proxy"),
        "UV_SYSTEM_CERTS": "1",
        "UV_BUILD_CONSTRAINT": "constraints.txt",
        "UV_LINK_MODE": "copy" if os.name == "nt" else "",  # OneDrive refuses hard links
    }
    return options, {**os.environ, **{name: value for name, value in variables.items() if value}}


def read_lines(path: Path) -> "list[str]":
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def write_lines(path: Path, lines: "list[str]") -> None:
    draft = path.with_suffix(".tmp")
    draft.write_text("\n".join(lines), encoding="utf-8")
    draft.replace(path)


def works(*args: str) -> bool:
    try:
        return subprocess.run([str(PYTHON), *args], cwd=KIT, capture_output=True).returncode == 0
    except OSError:
        return False


def as_typed() -> str:
    """The words with which this user runs this file."""
    python = sys.orig_argv[0]
    if Path(python).is_absolute():  # a launcher, such as Windows' or macOS's, may have put this for what was typed
        names = [Path(sys.executable).name.removesuffix(".exe"), "python3", "python"]
        on_path = [name for name in names if Path(shutil.which(name) or "") == Path(sys.executable)]
        if os.name == "nt" and shutil.which("py"):
            on_path.append("py")
        python = on_path[0] if on_path else sys.executable
    words = [python, sys.argv[0]]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def run(module: "list[str]", folder: "Path | None" = None) -> int:
    """Run a module in .venv as if that were activated, so that kernels and subcommands come from it too."""
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = {**os.environ, "PATH": path, "BIASLAB_COMMAND": as_typed()}
    child = subprocess.Popen([str(PYTHON), "-m", *module], cwd=folder, env=environment)
    while True:
        with suppress(KeyboardInterrupt):  # Ctrl-C reaches the child too, which decides how to stop
            return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
