"""Seconds from the unzipped students' release to the start page, with empty caches, and against JupyterLab alone.

python benchmarks/start.py
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

KIT = Path(__file__).resolve().parents[1]
START_PAGE = "00_start_here.ipynb"
PATIENCE = 1800  # seconds
REPEATS = 5


def seconds_to_start_page(command: list[str], folder: Path) -> float:
    """Run a command that starts JupyterLab, until that has served its own page and the notebook. Then stop it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(path: str, body: bytes | None = None) -> None:
        request = Request(f"http://127.0.0.1:{port}/{path}", body, {"Authorization": "token timed"})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            reply.read()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        server = {"ip": "127.0.0.1", "port": port, "open_browser": False, "allow_root": True, "log_level": "ERROR"}
        settings = {"ServerApp": server, "LabApp": {"open_browser": False}}
        Path(home, "jupyter_server_config.json").write_text(json.dumps(settings), encoding="utf-8")
        environment = os.environ | {"JUPYTER_CONFIG_DIR": home, "JUPYTER_TOKEN": "timed", "PYTHONPATH": ""}
        environment |= {"PIP_CACHE_DIR": f"{home}/pip", "UV_CACHE_DIR": f"{home}/uv"}
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        while process.poll() is None and time.perf_counter() - started < PATIENCE:
            try:
                ask(f"lab/tree/{START_PAGE}")
                ask(f"api/contents/{START_PAGE}")
            except OSError:
                time.sleep(0.1)
                continue
            seconds = time.perf_counter() - started
            with suppress(ConnectionError):
                ask("api/shutdown", b"")
            process.wait()
            return seconds
        process.kill()
        raise SystemExit("The start page did not open. The reason is above.")


def release(kit: Path, out: Path) -> Path:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(kit / "helpers"), str(kit / "grading")])}
    command = [sys.executable, "-m", "biasgrade.cli", "release", "1", "2", "--out", str(out)]
    subprocess.run(command, cwd=out.parent, env=environment, stdout=sys.stderr, check=True)
    return out


def unzipped(file: Path, folder: Path) -> Path:
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    return folder / "bias-lab"


def measure(folder: Path, release_zip: Path) -> None:
    now = unzipped(release_zip, folder)
    run = [sys.executable, "run.py"]
    print(f"first start: {seconds_to_start_page(run, now):.1f} s")
    alone = [str(now / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"), "-m", "jupyterlab"]
    ours, its_own = [], []
    for _ in range(REPEATS):
        ours.append(seconds_to_start_page(run, now))
        its_own.append(seconds_to_start_page(alone, now / "my_work"))
    print(f"second start: {ours[0]:.1f} s, and JupyterLab alone {its_own[0]:.1f} s")
    print(f"median of {REPEATS}: {statistics.median(ours):.1f} s, and alone {statistics.median(its_own):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), release(KIT, Path(temporary, "release.zip")))
