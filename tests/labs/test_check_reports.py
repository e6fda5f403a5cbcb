"""What every lab's checks do alike."""

import numpy as np
import pandas as pd
import pytest

from biaslab.checks import Case, Exercise
from biaslab.checks.attempt import try_visible

TABLE = pd.DataFrame({"name": ["Ann", "Bo", "Cy"], "count": [2, 3, 1]})


def verdict(function, given, expected):
    return try_visible("f", function, Exercise([Case({"rows": given}, expected)]))


@pytest.mark.parametrize(
    ("given", "change"),
    [
        ([2, 1], list.sort),
        ({"a": 1}, dict.clear),
        (np.array([2.0, np.nan, 1.0]), np.ndarray.sort),
        (TABLE["count"], lambda rows: rows.sort_values(inplace=True)),
        (TABLE, lambda rows: rows.sort_values("count", inplace=True)),
        (TABLE, lambda rows: rows.set_index("name", inplace=True)),
    ],
)
def test_a_right_answer_that_changes_its_input_is_told_to_copy_it(given, change):
    assert verdict(lambda rows: None, given, None).state == "passed"
    assert "Work on rows.copy()" in verdict(change, given, None).advice


def test_a_table_may_be_given_another_column():
    assert verdict(lambda rows: rows.insert(0, "spare", 1), TABLE, None).state == "passed"


def test_a_failure_shows_only_the_part_that_differs():
    rows = verdict(lambda rows: TABLE.replace(3, 4)[::-1], np.arange(200), TABLE).evidence
    assert "Bo" in rows and "Ann" not in rows and "4, …, 195" in rows and "(200 values)" in rows
    assert verdict(lambda rows: {"a": 1, "b": 3}, 0, {"a": 1, "b": 2}).evidence.endswith("got      {'b': 3}")
