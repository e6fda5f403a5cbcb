import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import LAB1, command

from biaslab.checks import Case, Exercise, difference
from biaslab.checks.attempt import try_visible

TABLE = pd.DataFrame({"sex": ["F", "M"], "error": [0.5, np.nan]})


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (np.float32(0.1), 0.1),
        (np.array(1), 1.0),
        (np.float32(0.6667), 2 / 3),
        ([0.0312, 0.0313], [1 / 32, 1 / 32]),
        (
            pd.DataFrame({"p": [0.1, 0.1], "job": ["b", "a"]}),
            pd.DataFrame({"p": [0.10001, 0.10004], "job": ["b", "a"]}),
        ),
        (pd.Series([1, 2], index=[9, 4]), [1, 2]),
        (pd.Series({"b": 2, "a": 1}), {"a": 1, "b": 2}),
        (TABLE[::-1].assign(extra=1), TABLE),
        (TABLE.set_index("sex")["error"], TABLE),
        (TABLE.to_dict("records"), TABLE),
    ],
)
def test_any_form_of_a_right_answer_is_accepted(got, expected):
    assert difference(got, expected) is None


class Agreeable(str):
    __hash__ = str.__hash__

    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    ("got", "expected"),
    [(0.667, 2 / 3), (0.6666, 2 / 3), (0.666681, 2 / 3), (np.inf, 1.0), (1.0, np.inf),
     (0.101, 0.1), (np.nan, 0.0), (0, np.nan), ("0.1", 0.1), ([0.1], 0.1), ([2, 1], [1, 2]), (Agreeable(), "O"),
     (TABLE.assign(sex=["M", "F"]), TABLE), (TABLE.iloc[[0, 0]], TABLE), (None, TABLE)],
)  # fmt: skip
def test_a_wrong_answer_is_not(got, expected):
    assert difference(got, expected) is not None


def test_importing_the_kit_loads_no_model_library_and_no_grader():
    code = "import sys, biaslab.ner, biaslab.jobs, biaslab.chat, biaslab.data, biaslab.notebook, biaslab.cli\n"
    code += "print(sorted({'torch', 'transformers', 'datasets', 'biasgrade'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_start_never_replaces_a_learners_work(tmp_path):
    (mine := tmp_path / f"{LAB1.name}.ipynb").write_text("my work", encoding="utf-8")
    command("biaslab.cli", "start", tmp_path, "--solutions", "--no-open")
    assert mine.read_text(encoding="utf-8") == "my work"
    assert (tmp_path / "00_start_here.ipynb").exists() and (tmp_path / "solutions" / mine.name).exists()


def test_a_failed_check_shows_plain_short_numbers():
    endless = []
    endless.append(endless)
    answer = {"ends": (np.float64(1 / 3), np.int64(2)), "more": endless}
    verdict = try_visible("f", lambda: answer, Exercise([Case({}, 1.0)]))
    assert "{'ends': (0.333333, 2), 'more': [[" in verdict.evidence
