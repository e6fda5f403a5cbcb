"""A value is judged the same before and after the codec, and hidden cases come back as they were."""

import json
from collections import Counter, deque, namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasgrade.lab.judge import Returned, Unsent, read_answer, sendable
from biaslab.checks import Case, codec, difference
from biaslab.checks.plots import Drawing, Series

TABLE = pd.DataFrame({"year": [1, 1, 2], "sex": ["F", "M", "F"], "error": [0.5, np.nan, 0.25]})
RIGHT = [
    (np.float32(0.5), 0.5),
    (np.True_, True),
    (np.array(3), 3),
    (Fraction(1, 4), 0.25),
    (pd.NA, np.nan),
    (np.str_("O"), "O"),
    (range(3), [0, 1, 2]),
    (deque("ab"), ["a", "b"]),
    ({1: 2}.values(), [2]),
    (pd.Index(["a"]), ["a"]),
    (np.eye(2), [[1, 0], [0, 1]]),
    (np.array(["a", "bc"]), ["a", "bc"]),
    (namedtuple("Ends", "low high")(1, np.inf), [1, np.inf]),
    (Counter({1: 2, (3, 4): 5}), {1: 2, (3, 4): 5}),
    (pd.Series({"b": 2, "a": None}), {"a": np.nan, "b": 2}),
    ({2, 1.0000001}, {1, 2}),
    ([("b", 2), ("a", 1)], {("a", 1), ("b", 2)}),
    (TABLE.astype({"sex": "category", "year": "Int64"})[::-1], TABLE),
    (TABLE.set_index(["year", "sex"])["error"], TABLE),
    (TABLE.set_index("year"), TABLE),
    (TABLE.to_dict("records"), TABLE),
    (TABLE[:0], TABLE[:0]),
    (pd.DataFrame(), TABLE[:0]),
]


def crossed(value):
    answer = read_answer(json.loads(json.dumps(sendable(value))))
    assert isinstance(answer, Returned) and not answer.opaque_types
    return answer.value


@pytest.mark.parametrize("number", range(len(RIGHT)))
def test_every_answer_gets_the_same_verdict_after_crossing(number):
    got, right = RIGHT[number]
    assert difference(got, right) is None
    for _, expected in RIGHT:
        assert (difference(crossed(got), expected) is None) == (difference(got, expected) is None)


def test_a_drawing_crosses():
    drawing = Drawing([Series("F", [(1.0, 2.0)])], [], "year", "error")
    assert crossed(drawing) == drawing


@pytest.mark.parametrize(
    "forged",
    [
        {"__dataclass__": ["touch x"], "module": "subprocess", "name": "Popen"},
        {"__dataclass__": ["x"], "module": "biaslab.checks.attempt", "name": "Path"},
        {"__frame__": {"a": 1}, "index": [0, 1]},
        {"__frame__": {"a": [1]}, "index": [0, 1]},
        {"__series__": [1], "index": [0, 1]},
        {"__series__": [], "levels": [[0], [0, 1]], "names": ["a", "b"]},
    ],
)
def test_a_forged_value_builds_nothing(forged):
    assert read_answer({"value": json.dumps(forged)}) == Unsent()


def test_one_long_text_does_not_widen_a_whole_array():
    answer = read_answer({"value": json.dumps({"__array__": ["x" * 10**4] + [""] * 10**4})})
    assert answer.value.nbytes < 10**6


def test_an_answer_may_use_the_codecs_own_keys():
    assert crossed({"__set__": [1]}) == {"__set__": [1]}


@pytest.mark.parametrize("table", [TABLE.set_index(["year", "sex"]), TABLE[["sex", "sex"]], TABLE.pivot(columns="sex")])
def test_a_table_keeps_its_labels(table):
    pd.testing.assert_frame_equal(crossed(table), table)
    pd.testing.assert_frame_equal(codec.decode(codec.encode([Case({}, table)]))[0].expected, table)


KEYS = st.one_of(st.integers(), st.text(max_size=3), st.tuples(st.integers(), st.text(max_size=2)))
VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(max_size=3), st.sets(KEYS)),
    lambda inner: st.one_of(st.lists(inner, max_size=3), st.dictionaries(KEYS, inner, max_size=3)),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(VALUES)
def test_sets_and_any_keys_come_back_as_they_were(value):
    (case,) = codec.decode(codec.encode([Case({"value": value}, value)]))
    assert case.expected == case.args["value"] == crossed(value) == value


@pytest.mark.parametrize("value", [pd.Timestamp(0), len, b"x"])
def test_what_would_not_come_back_is_refused(value):
    with pytest.raises(TypeError, match="A hidden case can hold"):
        codec.encode([Case({}, value)])
