"""Confinement by macOS's own sandbox. As in Codex, all is denied but what is named, and paths are parameters."""

from pathlib import Path

from biasgrade.running.sandbox import View

PROGRAM = "/usr/bin/sandbox-exec"
# Of two rules that fit, the later counts. Not every sysctl is allowed: one gives another process's environment.
PROFILE = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64" "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow ipc-posix-sem)
(allow file-read-metadata file-map-executable)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null"))
"""


def command(work: Path, view: View) -> list[str]:
    """It lacks only the program to run."""
    rules = [("allow file-read*", path) for path in view.readable]
    rules += [("deny file-read*", path) for path in view.hidden]
    rules.append(("allow file-read* file-write*", work))
    profile, parameters = PROFILE, []
    for number, (rule, path) in enumerate(rules):
        profile += f'({rule} (subpath (param "PATH_{number}")))\n'
        parameters.append(f"-DPATH_{number}={path.resolve()}")  # the sandbox sees /var as /private/var
    return [PROGRAM, "-p", profile, *parameters, "--"]
