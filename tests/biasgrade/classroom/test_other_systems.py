"""A worker gets the same marks and the same sandbox, however it starts. Linux imitates the other systems."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing

import psutil
import pytest
from support import (
    LAB1,
    WRONG,
    HandIn,
    grade,
    grades,
    write_files,
)

from biasgrade.running import launch, sandbox
from biasgrade.running.process import Process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these imitate other systems on Linux")

LOOK_AROUND = """
import glob, json, os, socket, sys
status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\\t" in line)
def can(action, *args):
    try:
        action(*args)
    except OSError:
        return False
    return True
seen = {
    "rights": [status[key] for key in ("CapEff", "CapPrm", "CapBnd", "CapInh", "CapAmb", "NoNewPrivs")],
    "networks": socket.if_nameindex(),
    "sees the grader": any(b"pytest" in open(path, "rb").read() for path in glob.glob("/proc/[0-9]*/cmdline")),
    "few processes": len(glob.glob("/proc/[0-9]*")) <= 3,
    "can change python": can(os.chmod, "/proc/self/exe", os.stat("/proc/self/exe").st_mode),
    "writable": [path for path in ("/", "/usr", "/dev", sys.prefix, ".", "/tmp") if os.access(path, os.W_OK)],
    "open folders": [path for path in glob.glob("/proc/self/fd/*") if os.path.isdir(path)],
    "top": sorted(os.listdir("/")),
    "left by another": [hasattr(json, "mark"), *map(os.path.exists, ["mark", "/tmp/mark"])],
}
json.mark = open("mark", "w")
can(open, "/tmp/mark", "w")
raise ValueError(json.dumps(seen))
"""


@pytest.fixture(autouse=True)
def look_for_bubblewrap_again():
    sandbox._scratch.cache_clear()
    yield
    sandbox._scratch.cache_clear()


@pytest.fixture
def confined():
    if not sandbox.confinement_works():
        assert not os.environ.get("CI"), "CI must be able to run bubblewrap"
        pytest.skip("bubblewrap does not work here")


def said(process, code):
    return process.ask("run", 120, code=code, is_needed=True)["message"]


def test_a_fork_is_confined_as_a_fresh_worker_is_and_finds_nothing_of_another(confined):
    namespaces = "raise ValueError([os.readlink(path) for path in glob.glob('/proc/self/ns/*') if 'time' not in path])"
    with closing(Process(warm=False)) as fresh, closing(Process(warm=True)) as one, closing(Process(warm=True)) as two:
        seen = [json.loads(said(process, LOOK_AROUND)) for process in (fresh, one, two)]
        own = [set(said(process, namespaces).strip("[]").split(", ")) for process in (one, two)]
        draws = {said(process, "import numpy; raise ValueError(numpy.random.rand())") for process in (one, two)}
    assert seen[0] == seen[1] == seen[2]
    assert seen[0]["rights"] == ["0" * 16] * 5 + ["1"] and seen[0]["writable"] == [".", "/tmp"]
    assert not any([seen[0]["sees the grader"], seen[0]["can change python"], *seen[0]["left by another"]])
    assert len(own[0]) >= 7 and not own[0] & own[1] and len(draws) == 2


def test_with_only_what_windows_has(tmp_path, monkeypatch, capsys):
    """No bubblewrap, fork, resource limits or process groups."""
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    monkeypatch.setattr(launch, "CAN_FORK", False)
    monkeypatch.delattr(os, "killpg")
    monkeypatch.delattr(os, "sched_getaffinity")
    without = "import runpy, sys; sys.modules['resource'] = None; runpy.run_module(sys.argv[1], run_name='__main__')"
    monkeypatch.setattr(launch, "PYTHON", [sys.executable, "-c", without])
    sleeper = "import subprocess; subprocess.Popen(['sleep', '876.543'])"
    hand_in = HandIn().after("setup", f"{sleeper}\nwhile True: pass").set("type2_error-code", WRONG)

    grade(write_files(tmp_path / "in", {"aux.ipynb": hand_in}), tmp_path / "out", time_limit=3)
    row = grades(tmp_path / "out")["aux"]
    assert row["auto_score"] == "55" and "time limit" in row["flags"]
    assert row["feedback"].startswith("feedback/_aux") and "UNCONFINED" in capsys.readouterr().out
    assert not [one for one in psutil.process_iter(["cmdline"]) if "876.543" in (one.info["cmdline"] or [])]


def test_where_a_fork_cannot_enter_its_sandbox_the_worker_starts_afresh(confined, tmp_path, monkeypatch):
    real = sandbox.confine
    monkeypatch.setattr(sandbox, "confine", lambda command, *rest: real(command, *rest) if command else ["false"])
    grade(write_files(tmp_path / "in", {"ann.ipynb": HandIn().set("type2_error-code", WRONG)}), tmp_path / "out")
    assert (grades(tmp_path / "out")["ann"]["auto_score"], grades(tmp_path / "out")["ann"]["flags"]) == ("55", "")


def test_an_old_bubblewrap_and_a_deep_temporary_folder(confined, tmp_path, monkeypatch):
    """Ubuntu 22.04's has no --size."""
    old = f'#!/bin/sh\ncase "$*" in *--size*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"\n'
    (write_files(tmp_path, {"bin/bwrap": old}) / "bin/bwrap").chmod(0o755)
    (deep := tmp_path / ("deep" * 25)).mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    sandbox._scratch.cache_clear()
    look = f"import os; raise ValueError([os.path.exists({str(LAB1.path)!r}), os.access('/tmp', os.W_OK)])"
    with closing(Process()) as process:
        assert said(process, look) == "[False, False]"
