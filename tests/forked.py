"""`python -m MODULE` in a process of its own, forked from one that has imported the libraries and none of the kit."""

import atexit
import gc
import multiprocessing
import os
import runpy
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

from jupyter_client.provisioning import local_provisioner

CONTEXT = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
GRADERS = ["nbgrader.apps", "alembic.script", "nbclient", "nbconvert", "jupytext", "openpyxl", "pydantic.main"]
STUDENTS = ["pandas", "matplotlib.pyplot", "scipy.stats", "sklearn.linear_model", "ipykernel.kernelapp"]
CONTEXT.set_forkserver_preload(GRADERS + STUDENTS)


def run_module(module, args, cwd=None, env=None):
    """Its exit status, and all that it wrote."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "out"), Path(folder, "errors")]
        child = CONTEXT.Process(
            target=_become, args=(module, args, cwd or Path.cwd(), dict(env or os.environ), outputs)
        )
        child.start()
        child.join()
        return child.exitcode, "".join(path.read_text(encoding="utf-8") for path in outputs)


class Kernel:
    """A real ipykernel, started in the same way, with as much of Popen as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd=None, env=None, **_):
        _, _, module, *args = [word for word in command if not word.startswith("-X")]
        ready, tell = CONTEXT.Pipe(duplex=False)
        arguments = (tell, module, args, cwd or Path.cwd(), dict(env or os.environ))
        self.process = CONTEXT.Process(target=_become_kernel, args=arguments)
        self.process.start()
        tell.close()  # or a kernel that died would be waited for without end
        self.pid = ready.recv()  # jupyter_client signals the kernel's process group, so it must have its own by now

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()
        return self.poll()


def use_for_kernels():
    if os.name != "nt":
        local_provisioner.launch_kernel = Kernel


def _become_kernel(tell, module, args, cwd, env):
    os.setsid()
    tell.send(os.getpid())
    args = [*args, "--HistoryManager.enabled=False"]  # or each cell waits for the disk
    _become(module, args, cwd, env | {"JPY_PARENT_PID": str(os.getppid())}, outputs=[])


def _become(module, args, cwd, env, outputs):
    gc.freeze()  # or each search for garbage copies the libraries' memory
    gc.set_threshold(50_000)
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = [module, *args]
    forkserver._forkserver.ensure_running = lambda: None  # the server that forked this process forks its kernels too
    use_for_kernels()
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()  # which multiprocessing leaves out
