"""Move this process into a new bubblewrap sandbox, as `nsenter` would. bubblewrap itself can only start a program."""

import ctypes
import json
import os
import subprocess
from pathlib import Path

# From Linux's sched.h: the mount, cgroup, UTS, IPC, user, process and network namespaces.
EVERY_NAMESPACE = 0x20000 | 0x2000000 | 0x4000000 | 0x8000000 | 0x10000000 | 0x20000000 | 0x40000000
PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 24, 38
CAPABILITY_VERSION = 0x20080522


def enter(bubblewrap: list[str]) -> "subprocess.Popen[bytes]":
    """`bubblewrap` lacks only the program to run. Raises OSError unless every step works.

    The sandbox lasts as long as the process that is returned, or as this one. Only a later fork is among its processes.
    """
    last_capability = int(Path("/proc/sys/kernel/cap_last_cap").read_text(encoding="ascii"))
    info_out, info_in = os.pipe()
    command = [bubblewrap[0], "--info-fd", str(info_in), *bubblewrap[1:], "cat"]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[info_in], bufsize=0)
    os.close(info_in)
    assert holder.stdin and holder.stdout
    holder.stdin.write(b"\n")
    if holder.stdout.read(1) != b"\n":  # once cat echoes, the sandbox is complete
        raise OSError("bubblewrap did not start")
    inside = os.pidfd_open(json.loads(os.read(info_out, 4096))["child-pid"])

    _call("setns", inside, EVERY_NAMESPACE)
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    for capability in range(last_capability + 1):
        _call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0)
    header, no_capabilities = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _call("capset", ctypes.addressof(header), ctypes.addressof(no_capabilities))
    return holder


def _call(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*map(ctypes.c_ulong, arguments)):
        raise OSError(ctypes.get_errno(), f"{function} failed")
