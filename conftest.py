import contextlib
import gc
import os
import tempfile

import pytest

# The workers share the cores, and torch's threads spin when they must wait for one.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)  # with torch loaded, each full search for garbage takes most of a second
collect_ignore = ["tests/biaslab/at_lower_bounds.py", "tests/trials"]  # scripts, which --doctest-modules would import
os.environ["MPLBACKEND"] = "agg"
_CACHE = tempfile.TemporaryDirectory()
os.environ["BIASLAB_CACHE"] = _CACHE.name
os.environ.setdefault("FOR_ALL_WORKERS", _CACHE.name)  # they inherit the first process's
for _variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "BIASLAB_COMMAND"):
    os.environ.pop(_variable, None)


def pytest_configure():
    """A kernel spends its first seconds on imports, and the tests start a hundred. JupyterLab's start cold."""
    import forked

    forked.use_for_kernels()


@pytest.fixture(scope="session", autouse=True)
def in_an_empty_folder(tmp_path_factory):
    """The commands look for releases/ and assignment.toml in the working folder, and a clone may have its own."""
    with contextlib.chdir(tmp_path_factory.mktemp("working")):
        yield


@pytest.fixture(autouse=True)
def plain_python_for_doctests(request, monkeypatch):
    """Other tests leave an IPython shell and a lab's display options behind."""
    if isinstance(request.node, pytest.DoctestItem):
        import pandas as pd
        from IPython.core.interactiveshell import InteractiveShell

        monkeypatch.setattr(InteractiveShell, "_instance", None)
        pd.reset_option("^display")
