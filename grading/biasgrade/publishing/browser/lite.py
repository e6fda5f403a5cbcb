"""Write JupyterLite, the notebooks and the kit into a site's folder `run/`.

`run/kit.json` names each of the kit's files, which are in `run/kit/` under their digests, so no cache gives an old one.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Template
from jupyter_core.paths import jupyter_path

from biasgrade.folder.files import zipped
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab
from biasgrade.lab.settings import Settings
from biasgrade.publishing.browser import pyodide
from biasgrade.publishing.students_half import Files, write_students_zip
from biaslab.errors import LabError
from biaslab.files.whole import write_whole
from biaslab.terminal import JUPYTERLAB_SETTINGS

HERE = Path(__file__).parent
RUN = "run"
KIT_ZIP = "bias-lab.zip"
COURSE_MARK = ".bias-lab-course"  # the self-learners' site has the solutions, and must never become a course's
KERNEL = "@jupyterlite/pyodide-kernel-extension"
EXTENSIONS = [KERNEL, "@jupyter-widgets/jupyterlab-manager"]


def link_to(notebook: str) -> str:
    return f"{RUN}/lab/index.html?path={quote(notebook)}.ipynb"


def require_jupyterlite() -> None:
    if not all(map(find_spec, ("jupyterlite_core", "jupyterlite_pyodide_kernel"))):
        raise LabError("A site needs JupyterLite. Use `python run.py`, or install this package's `site` extra.")


def require_course_folder(out: Path) -> None:
    is_used = any(not path.name.startswith(".") for path in out.glob("*"))  # a new clone has only .git
    if out.is_file() or (is_used and not (out / COURSE_MARK).exists()):
        raise LabError(f"{out} holds something else than a course's site. Give --site a new or empty folder.")


def write_course_site(out: Path, kit: Files, labs: list[Lab], settings: Settings, bundled: Files) -> None:
    write_whole(out / COURSE_MARK, "")
    write_lite(out, kit, bundled)
    first_page = Template((HERE / "index.html").read_text(encoding="utf-8"), autoescape=True).render(
        title=settings.title or "Bias Lab",
        terms=settings.terms() | {f"Lab {lab.number}": lab.note for lab in labs if lab.note},
        labs=labs,
        link=link_to,
        without_links=lambda markdown: re.sub(r"\[(.*?)\]\(.*?\)", r"\1", markdown),
        start_page=notebooks.START_PAGE,
        primer=notebooks.PRIMER,
        kit_zip=KIT_ZIP,
    )
    write_whole(out / "index.html", first_page)


def write_lite(site: Path, kit: Files, bundled: Files) -> None:
    """What earlier releases put here stays, since the notebooks in students' browsers still need it."""
    run = site / RUN
    earlier = json.loads((run / "kit.json").read_bytes())["files"] if (run / "kit.json").exists() else {}
    files = {name: (run / "kit" / digest).read_bytes() for name, (digest, _) in earlier.items()}
    files |= {name: content for name, content in kit.items() if "/" in name}

    _build_jupyterlite(run, _under("notebooks/", files), offline=bool(bundled))
    for name, content in bundled.items():
        write_whole(run / "pyodide" / name, content)
    index = {
        "pyodide": "pyodide/" if bundled else pyodide.makers_address(),
        "packages": pyodide.PACKAGES,
        "code": _store(run, zipped(pyodide.copied_libraries() | _under("helpers/", files))),
        "files": {name: [_store(run, content), len(content)] for name, content in sorted(files.items())},
    }
    write_whole(run / "kit.json", json.dumps(index))
    write_students_zip(site / KIT_ZIP, kit)
    (site / ".nojekyll").touch()  # or GitHub Pages leaves out the names that begin with _


def _under(folder: str, files: Files) -> Files:
    return {name.removeprefix(folder): content for name, content in files.items() if name.startswith(folder)}


def _store(run: Path, content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()[:20]
    write_whole(run / "kit" / digest, content)
    return digest


def _build_jupyterlite(run: Path, contents: Files, offline: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in contents.items():
            write_whole(Path(folder, "files", name), content)
        for name, settings in _settings(offline).items():
            write_whole(Path(folder, name), json.dumps(settings))
        command = [sys.executable, "-m", "jupyterlite_core", "build"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise LabError(f"JupyterLite could not build the site. It said:\n{done.stderr[-2000:]}")
        shutil.copytree(Path(folder, "_output"), run, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for script in ("page.js", "python.js"):
        shutil.copyfile(HERE / script, run / script)
    page, bar = run / "lab" / "index.html", (HERE / "bar.html").read_text(encoding="utf-8")
    write_whole(page, page.read_text(encoding="utf-8").replace("</body>", f"{bar}</body>"))


def _settings(offline: bool) -> dict[str, Any]:
    """JupyterLite names the browser's storage after the site's address, so two courses on one host share nothing."""
    build = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "ignore_sys_prefix": True,  # or it takes every extension that is installed here, such as nbgrader's
        "federated_extensions": [_extension(name) for name in EXTENSIONS],
    }
    kernel = {
        "pyodideUrl": "./python.js",
        "disablePyPIFallback": offline,
        # The kernel does not install these. Jedi is left out: it slows each start, and IPython completes names alone.
        "loadPyodideOptions": {"packages": [*pyodide.PACKAGES, *pyodide.COPIED, "jedi"]},
    }
    page = {"appName": "Bias Lab", "exposeAppInBrowser": True, "litePluginSettings": {f"{KERNEL}:kernel": kernel}}
    return {
        "jupyter_lite_config.json": {"LiteBuildConfig": build},
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": page},
        # page.js saves.
        "overrides.json": JUPYTERLAB_SETTINGS | {"@jupyterlab/docmanager-extension:plugin": {"autosave": False}},
    }


def _extension(name: str) -> str:
    for folder in jupyter_path("labextensions", name):
        if Path(folder).is_dir():
            return folder
    raise LabError(f"The extension {name} is not installed. Use `python run.py`, or install the `site` extra.")
