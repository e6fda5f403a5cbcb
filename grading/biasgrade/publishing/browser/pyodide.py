"""The browser's Python, and the libraries that the labs need in it."""

import json
from importlib.metadata import distribution
from pathlib import Path

from biasgrade.publishing.students_half import Files
from biaslab.errors import LabError

VERSION = "314.0.3"  # python.js leans on its file system, so change this only with tests/browser/test_lite.py
LOCK = "pyodide-lock.json"
RUNTIME = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
PACKAGES = ["beautifulsoup4", "ipython", "matplotlib", "micropip", "pandas", "platformdirs", "scikit-learn", "scipy"]
# Plain Python, copied from this installation: the site needs no package index, and has the grader's versions.
COPIED = ["comm", "et-xmlfile", "fairlearn", "ipywidgets", "markdown-it-py", "mdurl", "narwhals", "openpyxl"]
COPIED += ["seaborn", "tqdm"]


def makers_address() -> str:
    from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_VERSION

    return f"{PYODIDE_CDN_URL.replace(PYODIDE_VERSION, VERSION)}/"


def copied_libraries() -> Files:
    files = [file for name in COPIED for file in distribution(name).files or []]
    return {file.as_posix(): file.read_binary() for file in files if file.suffix != ".pyc" and ".." not in file.parts}


def needed_from(folder: Path) -> Files:
    """What the labs need of an unpacked Pyodide, with a lock file that names nothing else."""
    try:
        if f'"{VERSION}"' not in (folder / "pyodide.mjs").read_text(encoding="utf-8"):
            raise ValueError("It is another version")
        lock = json.loads((folder / LOCK).read_bytes())
        needed, wanted = {}, list(PACKAGES)
        while wanted:
            name = wanted.pop().lower().replace("_", "-")
            if name not in needed:
                needed[name] = lock["packages"][name]
                wanted += needed[name]["depends"]
        names = [*RUNTIME, *(package["file_name"] for package in needed.values())]
        files = {name: (folder / name).read_bytes() for name in names}
    except (OSError, ValueError, KeyError) as error:
        raise LabError(
            f"{folder} is not the whole of Pyodide {VERSION} ({error}). Unpack pyodide-{VERSION}.tar.bz2, from "
            "Pyodide's releases, and give --pyodide its folder."
        ) from None
    return files | {LOCK: json.dumps(lock | {"packages": needed}).encode("utf-8")}
