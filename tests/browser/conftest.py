"""A real browser, and Jupyter servers started by the kit's own commands."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from support import write_files

PATIENCE = 180  # seconds: only a failing test waits this long
BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
FLAGS += ["--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


# Playwright keeps an event loop running, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"None of these is on the PATH: {', '.join(BROWSERS)}")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE * 1000)
    return page


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    token: str

    @property
    def opening_page(self):
        """What Jupyter would open in the user's own browser."""
        return f"{self.url}?token={self.token}"

    def stop(self):
        """As File, Shut Down does. Returns the command's exit status."""
        request = Request(f"{self.url}api/shutdown", b"", {"Authorization": f"token {self.token}"})
        with suppress(ConnectionError):
            build_opener(ProxyHandler({})).open(request, timeout=PATIENCE).close()
        return self.process.wait(PATIENCE)


@pytest.fixture(scope="module")
def serve(browser, tmp_path_factory):
    """Run a command that opens JupyterLab, with settings of its own and none of the user's."""

    @contextmanager
    def serving(module, *args, nbgrader_config=""):
        home = tmp_path_factory.mktemp("jupyter")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = {"ip": "127.0.0.1", "port": free.getsockname()[1], "open_browser": False}
        offline = {"news_url": None, "extension_manager": "readonly"}
        settings = {"ServerApp": address, "LabApp": offline | {"open_browser": False}}
        settings["LanguageServerManager"] = {"autodetect": False}
        write_files(home, {"jupyter_server_config.json": json.dumps(settings), "nbgrader_config.py": nbgrader_config})
        folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], home)
        environment = {name: value for name, value in (os.environ | folders).items() if name != "MPLBACKEND"}
        with psutil.Popen([sys.executable, "-m", module, *args], env=environment, stdin=subprocess.DEVNULL) as process:
            try:
                yield _once_listening(process, home)
            finally:
                with suppress(psutil.Error):
                    for one in [process, *process.children(recursive=True)]:
                        with suppress(psutil.Error):
                            one.kill()

    return serving


def _once_listening(process, home):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(StopIteration, ValueError, OSError):
            facts = json.loads(next(home.glob("jpserver-*.json")).read_text(encoding="utf-8"))
            socket.create_connection(("127.0.0.1", facts["port"])).close()
            return Server(process, facts["url"], facts["token"])
        time.sleep(0.1)
    pytest.fail("JupyterLab did not start. Its output is below.")
