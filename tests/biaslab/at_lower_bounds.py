"""Run by test_lower_bounds.py, in a Python that has the oldest libraries which the kit allows, and no pytest."""

import gc
import json
import sys

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from biaslab.notebook import results
from biaslab.notebook.checking import UNFINISHED


def run(source):
    with capture_output() as output:
        result = shell.run_cell(source, store_history=True)
    assert result.success and not UNFINISHED, f"{source}\n{output.stdout}"
    return output.stdout


gc.set_threshold(50_000)
assert pd.__version__.startswith("2.") and np.__version__.startswith("1.")
shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
said = []
for cells in json.load(sys.stdin):
    said.append([run(source) for source in cells])
    shell.reset(new_session=False)
    for record in (results.RUNS, results.MAKERS, results.FUNCTIONS):
        record.clear()
print(json.dumps(said))
