"""run.py, with the real venv, pip and uv, on a tiny kit whose only index is a local server."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PureWindowsPath

import pytest
from support import KIT, write_files, zipped
from uv import find_uv_bin

import run

PROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "biaslab"
version = "1"
dependencies = ["jupyterlab", "nbgrader"]
optional-dependencies = {models = ["torch"]}
[tool.biasgrade]
instructor-only = ["nbgrader"]
"""
BACKEND = """\
import shutil
def build_editable(folder, config_settings=None, metadata_directory=None):
    shutil.copy("biaslab-1-py3-none-any.whl", folder)
    return "biaslab-1-py3-none-any.whl"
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
        files = {"run.py": (KIT / "run.py").read_bytes(), "pyproject.toml": PROJECT, "backend.py": BACKEND}
        files |= {"constraints.txt": "jupyterlab==1\ntorch==1\n", "helpers/biaslab/cli.py": CLI}
        files |= {"grading/biasgrade/cli.py": CLI}
        as_hatchling_writes = {"_editable_impl_biaslab.pth": f"{self.folder}/helpers\n{self.folder}/grading"}
        write_files(self.folder, files | wheel("biaslab", "1", as_hatchling_writes))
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


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=root / "index")) as index:
        index.on_request = lambda request: None
        threading.Thread(target=index.serve_forever, daemon=True).start()
        kit = Kit(root, index)
        kit.run()
        shutil.copytree(kit.folder, root / "as installed", symlinks=True, copy_function=os.link)
        yield kit
        index.shutdown()


@pytest.fixture
def kit(installed):
    shutil.rmtree(installed.folder)
    shutil.copytree(installed.folder.with_name("as installed"), installed.folder, symlinks=True, copy_function=os.link)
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


def test_a_killed_install_is_taken_back_and_a_running_one_is_left_alone(kit):
    reached, go_on = threading.Event(), threading.Event()
    kit.index.on_request = lambda request: "torch" in request.path and (reached.set(), go_on.wait())
    process = kit.start("models")
    try:
        assert reached.wait(120)
        site = next(kit.folder.glob(".venv/lib/*/site-packages"))
        write_files(site, {"torch-1.dist-info/METADATA": "Name: torch\nVersion: 1\n", "torch/half.py": ""})
        assert "is installing here" in kit.run("models", ok=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        go_on.set()
    assert kit.opens_with() == {"jupyterlab=1"} and not (site / "torch").exists()
    kit.run("models")
    assert kit.opens_with() == {"jupyterlab=1", "torch=1+cpu"}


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
    write_files(kit.folder, {"pyproject.toml": PROJECT.partition("[tool")[0].replace(', "nbgrader"', "")})
    kit.run("models")
    assert kit.opens_with() == {"jupyterlab=1", "torch=1+cpu"}
    assert "not in the students' kit" in kit.run("grade", ok=False)


def test_commands_that_run_no_model_install_none(kit):
    for command in (["build", "--check"], ["solve", "--help"], ["release", "1"], ["deal"], ["grade", "1"]):
        assert f"ran {command[0]}" in kit.run(*command)
    assert kit.opens_with() == {"jupyterlab=1", "nbgrader=1"}


@pytest.mark.parametrize("python", ["python3", sys.executable])
def test_the_child_is_told_the_command_as_this_user_types_it(kit, python):
    environment = kit.environment | {"PATH": str(Path(sys.executable).parent)}
    command = [python, "my kit é/run.py", "start", "--say-command"]
    said = subprocess.check_output(command, cwd=kit.folder.parent, env=environment, encoding="utf-8")
    assert said == f"{Path(python).name} 'my kit é/run.py'\n"


def pretend(monkeypatch, system, machine="x86_64", release="23.0.0", python=(3, 12, 0), libc="2.36", folder="C:/kit"):
    monkeypatch.setattr(run.sys, "version_info", python)
    monkeypatch.setattr(run.platform, "system", lambda: system)
    monkeypatch.setattr(run.platform, "machine", lambda: machine)
    monkeypatch.setattr(run.platform, "release", lambda: release)
    monkeypatch.setattr(run.platform, "libc_ver", lambda: ("glibc", libc) if libc else ("", ""))
    monkeypatch.setattr(run.sysconfig, "get_platform", lambda: "win-amd64" if machine == "x86_64" else "win-arm64")
    monkeypatch.setattr(run, "long_paths_allowed", lambda: False)
    monkeypatch.setattr(run, "KIT", PureWindowsPath(folder))


@pytest.mark.parametrize(
    ("computer", "labs", "models"),
    [
        ({"system": "Linux", "python": (3, 11, 0, "candidate", 1)}, "", ""),
        ({"system": "Linux", "python": (3, 14, 1)}, "", ""),
        ({"system": "Linux", "python": (3, 15, 0)}, "3.11 to 3.14", "3.11 to 3.14"),
        ({"system": "Linux", "libc": "2.17"}, "Colab", "glibc 2.28"),
        ({"system": "Linux", "libc": ""}, "Colab", "glibc 2.28"),
        ({"system": "Darwin"}, "", "Intel Macs"),
        ({"system": "Darwin", "machine": "arm64"}, "", ""),
        ({"system": "Darwin", "machine": "arm64", "release": "22.6.0"}, "", "macOS 14"),
        ({"system": "Darwin", "machine": "arm64", "release": "20.6.0"}, "Colab", "macOS 14"),
        ({"system": "Windows"}, "", ""),
        ({"system": "Windows", "machine": "ARM64"}, "x64", "x64"),
        ({"system": "Windows", "folder": "C:/" + "d" * 90}, "", "260 characters"),
        ({"system": "Windows", "folder": "C:/" + "d" * 150}, "260 characters", "260 characters"),
    ],
)
def test_where_no_pin_can_serve_it_says_what_to_use(monkeypatch, computer, labs, models):
    with monkeypatch.context() as patch:
        pretend(patch, **computer)
        said = [run.obstacle("labs"), run.obstacle("models")]
        solve_gets = run.parts_for(["solve"], no_models=False)
    assert [bool(words) for words in said] == [bool(labs), bool(models)]
    assert labs in said[0] and models in said[1]
    assert ("models" in solve_gets) == (not models)


def test_an_obstacle_is_said_before_anything_is_made(monkeypatch, tmp_path, capsys):
    for name in ("VENV", "PYTHON", "STAMP", "BEFORE"):
        monkeypatch.setattr(run, name, tmp_path / name)
    monkeypatch.setattr(run, "PYTHONS", [(3, 0)])
    assert run.main([]) == 1
    assert "needs Python" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.parametrize("asked", [False, True])
def test_gpu_libraries_come_only_when_asked_for_or_with_a_warning(kit, tmp_path, monkeypatch, asked):
    if asked:
        assert "300 MB" in kit.run("models")
    write_files(tmp_path, wheel("torch", "1"))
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
    options, variables = run.for_uv(run.pip_settings(Path(sys.executable)))
    names = ["UV_DEFAULT_INDEX", "SSL_CERT_FILE", "HTTPS_PROXY", "UV_INSECURE_HOST", "UV_FIND_LINKS"]
    assert [variables[name] for name in names] == ["http://u:pw@b", "/my é.pem", "http://p", "b c", "/x,/y"]
    assert "--no-index" in options and "pw" not in " ".join(options)
