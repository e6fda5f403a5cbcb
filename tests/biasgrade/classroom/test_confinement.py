"""Each way to confine a student's code, for real. Linux imitates the other systems where it can."""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support import LAB1, SMALL, HandIn, grades, only_if, small_release, write_files

from biasgrade.folder.flags import Kind
from biasgrade.running import launch, probe, sandbox, seatbelt
from biasgrade.running.process import Conditions, Process, StoppedError
from biasgrade.running.sandbox import Method
from biaslab import LabError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these imitate other systems on Linux")

LINUX = [Method.BUBBLEWRAP, Method.BUBBLEWRAP_AFRESH, Method.LANDLOCK, Method.LANDLOCK_AND_USER, Method.USER]
LOOK_AROUND = """
import json, os, socket, subprocess, sys
def can(action, *args):
    try:
        action(*args)
    except OSError:
        return False
    return True
can(os.chmod, {secret!r}, 0o777)
can(subprocess.Popen, ["sleep", "765.432"], -1, None, None, None, None, os.setsid)
status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\\t" in line)
seen = {{
    "has rights": [status[key] for key in ("CapEff", "CapPrm", "NoNewPrivs")] != ["0" * 16, "0" * 16, "1"],
    "reads": can(open, {secret!r}),
    "empties": can(os.truncate, {secret!r}, 0),
    "connects": can(socket.create_connection, ("127.0.0.1", {port})),
    "reaches a local socket": can(lambda: socket.socket(socket.AF_UNIX).connect({local!r})),
    "signals the grader": can(os.kill, {grader}, 0),
    "reads its keys": can(open, "/proc/{grader}/environ"),
    "changes the libraries": can(open, json.__file__, "a"),
    "finds another's": hasattr(json, "mark") or os.path.exists("mark"),
    "cannot work": not can(open, "mark", "w"),
}}
json.mark = 1
raise ValueError(json.dumps([name for name in seen if seen[name]]))
"""
# As an old kernel, or a container's own filter, would.
WITHOUT_LANDLOCK = """
import ctypes, os, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
seccomp.seccomp_rule_add(rules, 0x50000 | 38, 444, 0)
assert not seccomp.seccomp_load(rules)
os.execv(sys.executable, [sys.executable, "-m", "biasgrade.cli", *sys.argv[1:]])
"""


def need(method):
    is_here = method in sandbox.methods_here()
    if "Landlock" in method:
        is_here &= ctypes.CDLL(None).syscall(444, 0, 0, 1) > 0
    if "user" in method:
        is_here &= all(
            path.stat().st_mode & 1 for file in (os.__file__, psutil.__file__) for path in Path(file).resolve().parents
        )
    if not is_here:
        assert not (os.environ.get("CI") and method is Method.BUBBLEWRAP), "CI must be able to run bubblewrap"
        pytest.skip(f"{method} is not to be had here")


def said(process, code, seconds=120):
    return process.ask("run", seconds, code=code, is_needed=True).get("message")


def sleepers(seconds):
    return [one for one in psutil.process_iter(["cmdline"]) if seconds in (one.info["cmdline"] or [])]


@pytest.mark.parametrize("method", [*LINUX, Method.NONE])
def test_code_gets_out_of_no_confinement(method, tmp_path):
    if method is not Method.NONE:
        need(method)
    (secret := tmp_path / "secret").write_text("the answers", encoding="utf-8")
    secret.chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as local:
        local.bind(address := f"\0biaslab test {os.getpid()}")
        local.listen()
        code = LOOK_AROUND.format(secret=str(secret), port=listener.getsockname()[1], local=address, grader=os.getpid())
        with closing(Process(Conditions(method))) as one, closing(Process(Conditions(method))) as two:
            escapes = [json.loads(said(process, code)) for process in (one, two)]
            draws = {said(process, "import numpy; raise ValueError(numpy.random.rand())") for process in (one, two)}
    if method is Method.NONE:  # so each attempt can succeed
        assert {"reads", "empties", "connects", "reaches a local socket", "signals the grader"} <= set(escapes[0])
        return
    assert escapes == [[], []] and len(draws) == 2
    assert secret.stat().st_mode & 0o777 == 0o600 and secret.read_text(encoding="utf-8") == "the answers"
    assert not psutil.wait_procs(sleepers("765.432"), timeout=60)[1]


@pytest.mark.parametrize("method", [Method.BUBBLEWRAP, Method.LANDLOCK])
def test_what_is_private_stays_hidden_among_the_libraries(method):
    need(method)
    private = [Path(psutil.__file__).parent / "_psaix.py", Path(pytest.__file__).parent]
    assert probe._try_to_escape(method, private) == ""


def test_the_probe_sees_each_way_out(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "methods_here", lambda: [Method.NONE])
    with pytest.raises(LabError, match=r"(?s)none was run.*read .*secret.*write in.*the network.*--unconfined"):
        probe.confinement([tmp_path])
    assert list(tmp_path.iterdir()) == []


def grade_with(tmp_path, bwrap, *start):
    (write_files(tmp_path, {"bin/bwrap": f"#!/bin/sh\n{bwrap}\n"}) / "bin/bwrap").chmod(0o755)
    reader = only_if(f"open({str(small_release().file)!r}, 'rb')")
    write_files(tmp_path / "in", {"ann.ipynb": HandIn(), "reader.ipynb": reader})
    args = ["grade", "1", tmp_path / "in", "--out", tmp_path / "out", "--release", small_release().file]
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([sys.executable, *start, *args], env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_where_bubblewrap_confines_nothing_landlock_does(tmp_path):
    need(Method.LANDLOCK)
    status, told = grade_with(tmp_path, 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "-m", "biasgrade.cli")
    assert status == 0 and "confined by Landlock" in told
    assert [row["auto_score"] for row in grades(tmp_path / "out").values()] == ["65", "55"]


def test_with_no_confinement_nothing_is_run_or_written(tmp_path):
    """As root, another user would do, but that one could read this clone's solutions."""
    if not all(path.stat().st_mode & 1 for path in LAB1.path.parents):
        pytest.skip("only its owner can read this clone")
    status, told = grade_with(tmp_path, "exit 1", "-c", WITHOUT_LANDLOCK)
    assert status == 1 and "none was run" in told and "apt install bubblewrap" in told and "Traceback" not in told
    assert not (tmp_path / "out").exists()


def test_windows_is_told_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(LabError, match="wsl --install"):
        probe.confinement([])


def test_with_only_what_windows_has(monkeypatch):
    """No fork, resource limits or process groups."""
    monkeypatch.setattr(launch, "CAN_FORK", False)
    monkeypatch.delattr(os, "killpg")
    without = "import psutil, runpy, sys; sys.modules['resource'] = None; "  # only Linux's psutil needs it
    without += "runpy.run_module(sys.argv[1], run_name='__main__')"
    monkeypatch.setattr(launch, "PYTHON", [sys.executable, "-c", without])
    with closing(Process(Conditions(Method.NONE))) as process, pytest.raises(StoppedError) as stop:
        assert "raised" not in process.ask("start", 120, lab=LAB1.name, setup="", memory=2**30)
        said(process, "import subprocess; subprocess.Popen(['sleep', '876.543'])\nwhile True: pass", seconds=1)
    assert stop.value.kind is Kind.TIME_LIMIT and not psutil.wait_procs(sleepers("876.543"), timeout=60)[1]


def test_a_macs_profile_takes_paths_as_parameters_and_hides_after_it_allows(tmp_path):
    odd = tmp_path / 'a") (allow default'
    program, _, profile, *parameters = seatbelt.command(tmp_path, sandbox.View([odd], [odd / "secret"]))
    assert program == "/usr/bin/sandbox-exec" and "(deny default)" in profile and "network" not in profile
    assert "allow default" not in profile and profile.count("(") == profile.count(")")
    assert parameters == [f"-DPATH_0={odd}", f"-DPATH_1={odd / 'secret'}", f"-DPATH_2={tmp_path}", "--"]
    assert profile.index('allow file-read* (subpath (param "PATH_0') < profile.index(
        'deny file-read* (subpath (param "PATH_1'
    )


def test_sleep_has_a_longer_limit_of_its_own():
    with closing(Process(Conditions(Method.NONE))) as process:
        said(process, "import time")
        assert said(process, "time.sleep(0.4)", seconds=0.2) is None
        with pytest.raises(StoppedError) as stop:
            said(process, "while True: time.sleep(0.05)", seconds=0.2)
    assert stop.value.kind is Kind.SLEEP_LIMIT


WORK = "import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.3: pass"


def test_waiting_for_a_processor_costs_no_time():
    """Beside eight others on one core, this takes over five times its limit by the clock."""
    core = [min(os.sched_getaffinity(0))]
    with closing(Process(Conditions(Method.NONE))) as process:
        said(process, f"import os; os.sched_setaffinity(0, {core})")
        busy = [psutil.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) for _ in range(8)]
        try:
            for one in busy:
                one.cpu_affinity(core)
            assert said(process, WORK, seconds=0.45) is None
        finally:
            for one in busy:
                one.kill()
                one.wait()


def test_a_machine_that_is_shut_and_opened_changes_no_mark(tmp_path):
    slow = HandIn().prepend("type2_error-code", f"open('began', 'w')\n{WORK}")
    write_files(tmp_path / "in", {"ann.ipynb": slow})
    (temporary := tmp_path / "tmp").mkdir()
    args = ["grade", SMALL, tmp_path / "in", "--out", tmp_path / "out", "--release", small_release().file]
    command = [sys.executable, "-m", "biasgrade.cli", *args, "--time-limit", "0.5"]
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as run:
        while run.poll() is None and not any(temporary.glob("*/began")):
            time.sleep(0.01)
        everything = [run, *run.children(recursive=True)]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for process in everything:
                with suppress(psutil.NoSuchProcess):  # an earlier worker
                    process.send_signal(number)
            time.sleep(3 * (number == signal.SIGSTOP))  # past the limits on work and on sleep
    assert (grades(tmp_path / "out")["ann"]["auto_score"], grades(tmp_path / "out")["ann"]["flags"]) == ("65", "")
