"""Confinement by bubblewrap: new namespaces, with only the view's files in them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from biasgrade.running import linux
from biasgrade.running.sandbox import View

# From Linux's sched.h: the mount, cgroup, UTS, IPC, user, process and network namespaces.
EVERY_NAMESPACE = 0x20000 | 0x2000000 | 0x4000000 | 0x8000000 | 0x10000000 | 0x20000000 | 0x40000000


def command(work: Path, view: View) -> list[str]:
    """It lacks only the program to run."""
    scratch = work / ".tmp"  # inside `work`, where the limits on files count it
    scratch.mkdir(exist_ok=True)
    words = [_program(), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--proc", "/proc", "--dev", "/dev", "--bind", str(scratch), "/tmp"]
    mounts = [(path, _show(path)) for path in view.readable]
    mounts += [(path, _cover(path)) for path in view.hidden]
    for _, options in sorted(mounts, key=lambda mount: len(mount[0].parts)):
        words += options
    words += ["--bind", str(work), str(work)]
    for folder in ["/dev", *(str(path) for path in view.hidden if path.is_dir()), "/"]:
        words += ["--remount-ro", folder]
    return [*words, "--chdir", str(work), "--"]


def server_command() -> list[str]:
    """A fork can reach its parent's program as /proc/self/exe, so the fork server's is read-only."""
    python = str(Path(sys.executable).resolve())
    return [_program(), "--unshare-user", "--dev-bind", "/", "/", "--ro-bind", python, python, "--"]


def enter(work: Path, view: View) -> "subprocess.Popen[bytes]":
    """Move this process into a new sandbox, as `nsenter` would. bubblewrap itself can only start a program.

    The sandbox lasts as long as the process that is returned, or as this one. Only a later fork is among its processes.
    """
    last_capability = linux.last_capability()
    info_out, info_in = os.pipe()
    program, *options = command(work, view)
    words = [program, "--info-fd", str(info_in), *options, "cat"]
    holder = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[info_in], bufsize=0)
    os.close(info_in)
    assert holder.stdin and holder.stdout
    holder.stdin.write(b"\n")
    if holder.stdout.read(1) != b"\n":  # once cat echoes, the sandbox is complete
        raise OSError("bubblewrap did not start")
    os.set_blocking(info_out, False)  # it has been written by now, or never will be
    inside = os.pidfd_open(json.loads(os.read(info_out, 4096))["child-pid"])
    linux.call("setns", inside, EVERY_NAMESPACE)
    for capability in range(last_capability + 1):
        linux.call("prctl", linux.PR_CAPBSET_DROP, capability, 0, 0, 0)
    linux.give_up_privileges()
    return holder


def _show(path: Path) -> list[str]:
    """Most systems' /bin and /lib are links into /usr, and a link is made sooner than a mount."""
    is_link_into_usr = path.parent == Path("/") and path.resolve() == Path("/usr", path.name)
    return ["--symlink", f"usr/{path.name}", str(path)] if is_link_into_usr else ["--ro-bind", str(path), str(path)]


def _cover(secret: Path) -> list[str]:
    return ["--tmpfs", str(secret)] if secret.is_dir() else ["--ro-bind", os.devnull, str(secret)]


def _program() -> str:
    return shutil.which("bwrap") or "bwrap"
