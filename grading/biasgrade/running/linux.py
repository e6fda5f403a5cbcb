"""Confinement that needs no namespaces: Landlock for files, another user, and a seccomp filter for the rest.

Each function binds the calling process for good, and raises OSError where the system cannot do it.
"""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from biasgrade.running.sandbox import View

PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 24, 36, 38
CAPABILITY_VERSION = 0x20080522
SPARE_USERS = range(61_000, 65_000)  # no account's, and still inside a container's range

# From Linux's landlock.h. These calls have the same numbers on every processor.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15}  # how many rights over files each version knows
SCOPES_SINCE, SCOPE_SIGNALS = 6, 2
DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]
ABOUT_THE_MACHINE = ["/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"]

# From libseccomp's seccomp.h.
ALLOW, RETURN_ERRNO = 0x7FFF0000, 0x50000
NOT_EQUAL, MASKED_EQUAL = 1, 7
# The network, and what outlives a process or reaches another one. io_uring can open a socket too.
REFUSED = """
    socket connect io_uring_setup ptrace process_vm_readv process_vm_writev pidfd_getfd truncate openat2 keyctl add_key
    request_key shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semctl mq_open setpriority ioprio_set unshare
"""
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
# Landlock does not guard a file's mode or owner, and a new process group would outlive the worker's. Libraries call
# these in passing, so they seem to succeed, and do nothing.
IGNORED = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes utimensat futimesat setxattr lsetxattr
    fsetxattr removexattr lremovexattr fremovexattr setsid setpgid sched_setaffinity sched_setscheduler sched_setattr
"""


class Condition(ctypes.Structure):
    """On one argument of a system call."""

    _fields_ = (("place", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


def call(function: str, *arguments: int | bytes) -> int:
    words = [word if isinstance(word, bytes) else ctypes.c_long(word) for word in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function} failed")
    return result


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def last_capability() -> int:
    return int(Path("/proc/sys/kernel/cap_last_cap").read_bytes())


def give_up_privileges() -> None:
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24))


def confine(work: Path, view: View, landlock: bool, another_user: bool) -> None:
    """The process must have one thread, and lead its own process group."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    version = _restrict_files(work, view) if landlock else 0
    if another_user:
        _become_another_user(work)
    give_up_privileges()
    _filter_calls(seccomp, may_signal=another_user or version >= SCOPES_SINCE)


def _become_another_user(work: Path) -> None:
    """Each worker is a different one, so that none can read or stop another."""
    user = SPARE_USERS[os.getpid() % len(SPARE_USERS)]
    for path in (*work.rglob("*"), work):
        os.chown(path, user, user)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _restrict_files(work: Path, view: View) -> int:
    """Returns the version of Landlock."""
    version = call("syscall", CREATE_RULESET, 0, 0, 1)
    every_right = 2 ** RIGHTS_IN_VERSION[min(version, 3)] - 1
    handled = struct.pack("QQQ", every_right, 0, SCOPE_SIGNALS if version >= SCOPES_SINCE else 0)
    ruleset = call("syscall", CREATE_RULESET, handled, len(handled), 0)

    rules = [(work, every_right), *((Path(device), READ_FILE | WRITE_FILE) for device in DEVICES)]
    for path in (*view.readable, *map(Path, ABOUT_THE_MACHINE)):
        rules += _reading_rules(path.resolve(), view.hidden)
    for path, rights in rules:
        if path.exists():
            opened = os.open(path, os.O_PATH)
            call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, opened), 0)
            os.close(opened)
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    return version


def _reading_rules(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock can only allow. So a folder with something hidden in it is allowed entry by entry."""
    if path in hidden or path.is_symlink():
        return
    if any(secret.is_relative_to(path) for secret in hidden):
        yield path, READ_DIR
        for entry in path.iterdir():
            yield from _reading_rules(entry, hidden)
    else:
        yield path, EXECUTE | READ_FILE | (READ_DIR if path.is_dir() else 0)


def _filter_calls(seccomp: ctypes.CDLL, may_signal: bool) -> None:
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(ctypes.c_uint32(ALLOW)))

    def answer(name: str, error: int, *conditions: Condition) -> None:
        number = seccomp.seccomp_syscall_resolve_name(name.encode("ascii"))
        if number >= 0:  # or this processor has no such call
            seccomp.seccomp_rule_add(rules, RETURN_ERRNO | error, number, len(conditions), *conditions)

    for name in REFUSED.split():
        answer(name, errno.EPERM)
    for name in IGNORED.split():
        answer(name, 0)
    for name in [] if may_signal else SIGNALS.split():
        answer(name, errno.EPERM, Condition(0, NOT_EQUAL, os.getpid(), 0))
    answer("prlimit64", errno.EPERM, Condition(0, NOT_EQUAL, 0, 0))  # another process's limits
    answer("socketpair", errno.EPERM, Condition(1, MASKED_EQUAL, 0xF, socket.SOCK_DGRAM))  # it can send to any socket
    # Before its third version, Landlock lets a file that is opened for reading be emptied.
    for name, flags_place in {"open": 1, "openat": 2}.items():
        answer(name, errno.EACCES, Condition(flags_place, MASKED_EQUAL, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC))
    if seccomp.seccomp_load(rules):
        raise OSError("the seccomp filter was refused")
