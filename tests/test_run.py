"""run.py, with the real venv, pip and uv, on a tiny kit whose only index is a local server."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from support import KIT, write_files, zipped
from uv import find_uv_bin

import run

PROJECT = """\
[project]
name = "biaslab"
version = "1"
dependencies = ["jupyterlab", "nbgrader"]
optional-dependencies = {models = ["torch", "transformers"]}
[tool.biasgrade]
instructor-only = ["nbgrader"]
"""
CLI = """\
import importlib.metadata, os, sys
if "--say-command" in sys.argv:
    sys.exit(print(os.environ["BIASLAB_COMMAND"]))
print("ran", sys.argv[1], *sorted(f"{one.name}={one.version}" for one in importlib.metadata.distributions()))
"""


def wheel(name, version, files=None):
    about = f"{name}-{version}.dist-info"
    files = (files or {f"{name}/__init__.py": ""}) | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{about}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{about}/RECORD"])
    return {f"{name}-{version}-py3-none-any.whl": zipped(files)}


class Index(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.on_request(self)
        super().do_GET()

    def log_message(self, *args):
        pass


class Kit:
    def __init__(self, root, index):
        self.folder, self.index, self.packages = root / "my kit é", index, root / "index"
        this_uv = {"uv/__main__.py": f"import os, sys\nos.execv({find_uv_bin()!r}, ['uv', *sys.argv[1:]])"}
        for one in [("uv", "1", this_uv), ("jupyterlab", "1"), ("nbgrader", "1"), ("torch", "1"), ("torch", "1+cpu")]:
            write_files(self.packages / one[0], wheel(*one))
        write_files(self.packages / "transformers", wheel("transformers", "1"))
        files = {"run.py": (KIT / "run.py").read_bytes(), "pyproject.toml": PROJECT}
        files |= {"constraints.txt": "jupyterlab==1\ntorch==1\n", "helpers/biaslab/cli.py": CLI}
        files |= {"grading/biasgrade/cli.py": CLI}
        write_files(self.folder, files)
        address = f"http://me:secret@127.0.0.1:{index.server_port}/"
        write_files(root, {"pip.conf": f"[global]\nindex-url = {address}\nextra-index-url =\nretries = 0\n"})
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PIP", "UV", "PYTHON"))}
        self.environment = inherited | {"PIP_CONFIG_FILE": str(root / "pip.conf"), "PIP_FIND_LINKS": str(root)}
        self.environment |= {"UV_CACHE_DIR": str(root / "uv"), "PIP_CACHE_DIR": str(root / "pip")}

    def start(self, *args):
        command = [sys.executable, self.folder / "run.py", *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(command, env=self.environment, start_new_session=True, **pipes)

    def run(self, *args, ok=True):
        process = self.start(*args)
        said = process.communicate()[0]
        assert (process.returncode == 0) == ok and "Traceback" not in said and "secret" not in said, said
        return said

    def opens_with(self):
        """What a student's start finds, with no install and no request."""
        asked = []
        self.index.on_request = asked.append
        (line,) = self.run("--no-models").splitlines()
        assert line.startswith("ran start") and not asked
        return {word for word in line.split() if word.startswith(("jupyterlab", "nbgrader", "torch"))}


def link(source, target):
    """But for the files that run.py rewrites."""
    (shutil.copy if Path(source).name.startswith("biaslab") else os.link)(source, target)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=root / "index")) as index:
        index.on_request = lambda request: None
        threading.Thread(target=index.serve_forever, daemon=True).start()
        kit = Kit(root, index)
        kit.run()
        shutil.copytree(kit.folder, root / "as installed", symlinks=True, copy_function=link)
        yield kit
        index.shutdown()


@pytest.fixture
def kit(installed):
    shutil.rmtree(installed.folder)
    shutil.copytree(installed.folder.with_name("as installed"), installed.folder, symlinks=True, copy_function=link)
    installed.index.on_request = lambda request: None
    return installed


def test_a_student_gets_the_labs_alone_and_solve_adds_the_rest_without_gpu_libraries(kit):
    assert kit.opens_with() == {"jupyterlab=1"}
    assert "ran solve" in kit.run("solve")
    assert kit.opens_with() == {"jupyterlab=1", "nbgrader=1", "torch=1+cpu"}


def test_the_kit_is_found_whatever_encoding_python_reads_its_path_in(kit):
    (pointer,) = kit.folder.glob(".venv/lib/*/site-packages/*biaslab.pth")
    folders = pointer.read_bytes().decode("cp1252").splitlines()
    assert [(pointer.parent / folder).resolve() for folder in folders] == [
        kit.folder / "helpers",
        kit.folder / "grading",
    ]


def test_an_install_that_fails_leaves_the_working_one(kit):
    def lose_the_download(request):
        if "nbgrader-1" in request.path:
            request.path = "/gone"

    write_files(kit.packages / "nbgrader", newer := wheel("nbgrader", "1.1"))
    kit.index.on_request = lose_the_download
    assert "What worked before still works" in kit.run("--no-models", "solve", ok=False)
    (kit.packages / "nbgrader" / next(iter(newer))).unlink()
    assert kit.opens_with() == {"jupyterlab=1"}


def test_after_a_killed_install_the_labs_open_and_the_same_command_mends_half_a_package(kit):
    reached, go_on = threading.Event(), threading.Event()
    kit.index.on_request = lambda request: "torch" in request.path and (reached.set(), go_on.wait())
    process = kit.start("models")
    try:
        assert reached.wait(120)
        site = next(kit.folder.glob(".venv/lib/*/site-packages"))
        half = {"METADATA": "Metadata-Version: 2.1\nName: transformers\nVersion: 1\n", "RECORD": ""}
        write_files(site / "transformers-1.dist-info", half)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        go_on.set()
    assert kit.opens_with() == {"jupyterlab=1"}
    kit.run("models")
    assert kit.opens_with() == {"jupyterlab=1", "torch=1+cpu"} and (site / "transformers/__init__.py").exists()


def test_new_pins_that_cannot_be_had_leave_the_old_ones_to_open(kit):
    (kit.folder / "constraints.txt").unlink()
    write_files(kit.folder, {"constraints.txt": "jupyterlab==2\n"})
    said = kit.run()
    assert "did not finish" in said and "jupyterlab=1" in said.splitlines()[-1]


def test_new_pins_reach_all_that_was_installed_even_from_an_activated_venv(kit):
    kit.run("models")
    write_files(kit.packages / "jupyterlab", wheel("jupyterlab", "3"))
    (kit.folder / "constraints.txt").unlink()
    write_files(kit.folder, {"constraints.txt": "jupyterlab==3\ntorch==1\n"})
    subprocess.run([kit.folder / ".venv/bin/python", kit.folder / "run.py"], env=kit.environment, check=True)
    assert kit.opens_with() == {"jupyterlab=3", "torch=1+cpu"}


def test_a_venv_whose_python_is_gone_is_made_again(kit):
    (kit.folder / ".venv/bin/python").unlink()
    kit.run()
    assert kit.opens_with() == {"jupyterlab=1"}


def test_the_students_zip_needs_no_grading_folder(kit):
    shutil.rmtree(kit.folder / "grading")
    (kit.folder / "pyproject.toml").unlink()
    write_files(
        kit.folder, {"pyproject.toml": PROJECT.replace("[tool.biasgrade]", "[tool.hatch]").replace(', "nbgrader"', "")}
    )
    kit.run("models")
    assert kit.opens_with() == {"jupyterlab=1", "torch=1+cpu"}
    assert "not in the students' kit" in kit.run("grade", ok=False)


def test_only_what_runs_a_model_asks_for_its_packages_and_goes_on_without_them(kit, tmp_path, monkeypatch):
    for command in (["build", "--check"], ["solve", "--help"], ["release", "1"], ["deal"], ["grade", "1"]):
        assert f"ran {command[0]}" in kit.run(*command)
    assert "It is installed" in kit.run("install")
    assert kit.opens_with() == {"jupyterlab=1", "nbgrader=1"}
    monkeypatch.setattr(kit, "environment", kit.environment | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)})
    said = kit.run("solve")
    assert "Apple silicon" in said and "without live models" in said and "ran solve" in said


@pytest.mark.parametrize("python", ["python3", sys.executable])
def test_the_child_is_told_the_command_as_this_user_types_it(kit, python):
    environment = kit.environment | {"PATH": str(Path(sys.executable).parent)}
    command = [python, "my kit é/run.py", "start", "--say-command"]
    said = subprocess.check_output(command, cwd=kit.folder.parent, env=environment, encoding="utf-8")
    assert said == f"{Path(python).name} 'my kit é/run.py'\n"


@pytest.mark.parametrize(
    ("build", "letters", "long_paths", "parts", "says"),
    [
        ("win-amd64", 90, 0, set(), ""),
        ("win-amd64", 150, 1, {"models"}, ""),
        ("win-amd64", 90, 0, {"models"}, "260 characters"),
        ("win-amd64", 150, 0, set(), "260 characters"),
        ("win-arm64", 10, 0, set(), "x64"),
    ],
)
def test_what_windows_needs(monkeypatch, build, letters, long_paths, parts, says):
    registry = SimpleNamespace(HKEY_LOCAL_MACHINE=0, OpenKey=lambda *_: 0, QueryValueEx=lambda *_: (long_paths, 4))
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform="win32", exit=sys.exit))
    monkeypatch.setattr(run.sysconfig, "get_platform", lambda: build)
    monkeypatch.setattr(run, "KIT", PureWindowsPath("C:/" + "d" * letters))
    with pytest.raises((OSError, SystemExit), match=says) if says else nullcontext():
        run.check_windows(parts)


@pytest.mark.parametrize("version", [(3, 10, 12), (3, 15, 0)])
def test_another_python_is_told_so_before_anything_is_made(tmp_path, version):
    shutil.copy(KIT / "run.py", tmp_path)
    code = f"import runpy, sys; sys.version_info = {version}; runpy.run_path('run.py', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "3.11 to 3.14" in done.stderr and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("asked", [False, True])
def test_gpu_libraries_come_only_when_asked_for_or_with_a_warning(kit, tmp_path, monkeypatch, asked):
    if asked:
        assert "300 MB" in kit.run("models")
    write_files(tmp_path, wheel("torch", "1") | wheel("transformers", "1"))
    # With no index, nothing asks torch's makers either.
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    monkeypatch.setattr(kit, "environment", kit.environment | settings)
    assert "3.5 GB" in kit.run("models", *["--gpu"] * asked)
    assert kit.opens_with() == {"jupyterlab=1", "torch=1"}


def test_uv_gets_pips_settings_as_pip_ranks_them(monkeypatch, tmp_path):
    config = (
        "[global]\nindex-url = http://a\ncert = /my é.pem\nproxy = http://p\n[install]\nindex-url = http://u:pw@b\n"
    )
    config += "trusted-host =\n  b\n  c\nfind-links = /first\n[download]\nindex-url = http://other\n"
    write_files(tmp_path, {"pip.conf": config})
    monkeypatch.delenv("PIP_CERT", raising=False)
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_FIND_LINKS", "/x /y")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    options, variables = run.uv_settings(Path(sys.executable))
    names = ["UV_DEFAULT_INDEX", "SSL_CERT_FILE", "HTTPS_PROXY", "UV_INSECURE_HOST", "UV_FIND_LINKS"]
    assert [variables[name] for name in names] == ["http://u:pw@b", "/my é.pem", "http://p", "b c", "/x,/y"]
    assert "--no-index" in options and "pw" not in " ".join(options)
