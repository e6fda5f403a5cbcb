import contextlib
import gc
import os
import tempfile

import pytest

# Two workers share the cores, and torch's threads spin when they must wait for one.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)  # with torch loaded, each full search for garbage takes most of a second
os.environ["MPLBACKEND"] = "agg"
_CACHE = tempfile.TemporaryDirectory()
os.environ["BIASLAB_CACHE"] = _CACHE.name
for _variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(_variable, None)


@pytest.fixture(scope="session", autouse=True)
def in_an_empty_folder(tmp_path_factory):
    """The commands look for releases/ and assignment.toml in the working folder, and a clone may have its own."""
    with contextlib.chdir(tmp_path_factory.mktemp("working")):
        yield
