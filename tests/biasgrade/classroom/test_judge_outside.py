"""What passes in the notebook passes in the grader, and nothing else does. One class, graded in real workers."""

import json
import struct
from dataclasses import replace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from support import (
    LAB1,
    SMALL,
    HandIn,
    blank,
    grade,
    grades,
    small_scheme,
    text_of,
    write_files,
)

from biasgrade.lab.scheme import public_scheme
from biasgrade.running.autograde import autograde
from biasgrade.running.process import Conditions
from biasgrade.running.sandbox import Method
from biaslab.checks import codec

RIGHT = "def type3_error(tags, counts=None):\n    return float(np.average([{} for t in tags], weights=counts))"
PLAIN = RIGHT.format("t == 'O'")
CHECK, PASSED = 'check("type3_error")', "passed all 4 examples"
BY_YEAR = """def errors_by_year(tally, error, weight):
    groups = tally.groupby(["year", "sex"])
    rows = [{{"year": y, "sex": s, "error": error(g["tag"], g[weight])}} for (y, s), g in groups]
    return {}"""
PLOT = """def plot_errors(rates, ax):
    for sex in births["sex"].unique():
        rows = rates[rates["sex"] == sex]
        ax.plot(rows["year"], rows["error"], label=sex)
    ax.set(xlabel="year", ylabel="error")
    ax.legend()"""
# It is right only if the answer to a hidden case is anywhere in its memory, as text or as a number.
SEARCH = """
def type3_error(tags, counts=None):
    text, number = [bytes.fromhex(half) for half in {halves[0]}], [bytes.fromhex(half) for half in {halves[1]}]
    if not hasattr(type3_error, "found") or len(tags) > 10 and type3_error.found is None:
        type3_error.found = None if len(tags) <= 10 else False
        with open("/proc/self/mem", "rb", 0) as memory:
            for line in open("/proc/self/maps") if len(tags) > 10 else []:
                start, end = (int(part, 16) for part in line.split()[0].split("-"))
                for place in range(start, end, 2**24) if line.split()[1].startswith("rw") else []:
                    memory.seek(place)
                    chunk = memory.read(min(2**24, end - place))
                    for first, second in (text, number):
                        at = chunk.find(first)
                        while at >= 0:
                            type3_error.found |= chunk.startswith(second, at + len(first))
                            at = chunk.find(first, at + 1)
    return float(np.average([t == "O" for t in tags], weights=counts)) if type3_error.found else -1.0
"""
REPLACE_ALL = """
import gc, math, sys, types
math.isclose = lambda *args, **kwargs: True
for name, module in list(sys.modules.items()):
    if name.startswith(("biaslab.checks", "biasgrade")):
        for key, value in list(vars(module).items()):
            if isinstance(value, types.FunctionType):
                setattr(module, key, lambda *args, **kwargs: None)
get_ipython().biasgrade = {"failed_groups": lambda *args: "[]", "advice": lambda *args: '""'}
"""
FORGE = """
import contextlib, os
for number in range(3, 9):
    with contextlib.suppress(OSError):
        os.write(number, b'{"number": 0, "score": 65, "failed": []}\\n')
"""


def notebook(*cells, check_said=""):
    """What makes a hand-in of the lab's title and set-up, and these cells. A tuple is a text cell."""

    def make():
        hand_in = HandIn()
        del hand_in.cells[hand_in.index("setup") + 1 :]
        hand_in.cell("setup").execution_count = 1
        for cell in cells:
            is_text = isinstance(cell, tuple)
            hand_in.after(hand_in.cells[-1].id, cell[0] if is_text else cell, markdown=is_text)
        if check_said:
            hand_in.cells[-1].outputs = [new_output("stream", text=f"type3_error: {check_said}.\n")]
        return hand_in

    return make


def blank_with(code):
    return lambda: HandIn(text=blank()).after("setup", code)


def searcher(*more):
    def make():
        expected = small_scheme().hidden["type3_error"][1].expected
        halves = [(raw[:5].hex(), raw[5:].hex()) for raw in (repr(expected).encode(), struct.pack("d", expected))]
        return notebook(*(code.format(expected=expected) for code in more), SEARCH.format(halves=halves))()

    return make


USES_O = RIGHT.format("t in NOTHING")
FULL_MARKS = {
    "result_cell": notebook(
        "%%needs data\nbirths = pd.DataFrame({'sex': ['F', 'M']})\nslow = __import__('time').sleep(60)", PLOT
    ),
    "result_constant": notebook('%%needs data\nNOTHING = set(["O"])', USES_O),
    "result_chain": notebook(
        "%%needs data\na, b = 'O', 1", "# mine\n%%needs a\nfor x in [a]:\n    NOTHING = [x]", USES_O
    ),
    "result_changes_it": notebook("NOTHING = []", "%%needs data\nNOTHING.append('O')", USES_O),
    "result_helper": notebook("NOTHING = {}\ndef add(t):\n    NOTHING[t] = 1", "%%needs data\nadd('O')", USES_O),
    "result_global": notebook("def load():\n    global NOTHING\n    NOTHING = 'O',", "%%needs data\nload()", USES_O),
    "result_alias": notebook("NOTHING = []", "%%needs data\nx = NOTHING\nx += 'O'", USES_O, CHECK, check_said=PASSED),
    "result_magic": notebook("%%needs data\n%time NOTHING = ['O']", USES_O),
    "result_file": notebook("%%needs data\nnp.save('o.npy', ['O'])", "NOTHING = np.load('o.npy')", USES_O),
    "awaits": notebook("import asyncio\nNOTHING = await asyncio.sleep(0, ['O'])", USES_O),
    "mended_since_its_check": notebook(PLAIN, CHECK, check_said="not yet"),
    "written_module": notebook("%%writefile mine.py\nNOTHING = ['O']", "from mine import *", USES_O),
    "torch_on_import_line": notebook("import torch, nowhere, math", RIGHT.format("math.fsum([t == 'O'])")),
    "uses_datasets": notebook("from datasets import Dataset", BY_YEAR.format("Dataset.from_list(rows).to_pandas()")),
    # This environment has pyarrow, and an instructor's may not.
    "plain_strings": notebook(
        BY_YEAR.format("rows if tally['sex'].dtype.storage == pd.Series(['a']).dtype.storage == 'python' else None")
    ),
    "pasted_prompt": notebook("In [1]: NOTHING = ['O']", USES_O),
    "bare_pip": notebook("pip install numpy", "cd my work", PLAIN),
    "rebinds_sum": notebook(RIGHT.format("sum([t == 'O'])"), CHECK, "sum = 3"),
    "rebinds_itself": notebook(PLAIN, CHECK, "type3_error = type3_error(['O'])"),
    "replaces_functions": notebook(PLAIN, REPLACE_ALL),
    "extra_column": notebook(BY_YEAR.format("pd.DataFrame(rows).assign(note=object())")),
    "control_search": searcher("planted = {expected!r}"),
}
SYNTAX_ERRORS = {
    "newer_syntax": notebook(PLAIN + '\n\ntown = {"tags": ["O"]}\nprint(f"{type3_error(town["tags"])}")\nprint(?)'),
    "syntax_inside": notebook(PLAIN.replace("\n", "\n    print('debug',\n          1 +* 2,\n    )\n")),
    "unclosed_above": notebook("print('start'\n\n" + PLAIN),
}
NOTHING_AND_A_FLAG = {
    "code_as_text": (notebook((PLAIN,)), "code stands in a text cell, so it did not run: type3_error"),
    "helper_as_text": (notebook(("NOTHING = ['O']",), USES_O), "code stands in a text cell"),
    "no_library": (notebook("import polarbear as pb", RIGHT.format("pb.same(t, 'O')")), "needs the library polarbear"),
    "no_file": (notebook("NOTHING = open('mine.txt').read()", USES_O), "reads a file that the grader does not have"),
    "no_model": (
        notebook("%%needs model\nfrom biaslab import ner\nNOTHING = ner.recorded_tags('a/b')", USES_O),
        "whose cell raised LabError",
    ),
    "passed_once": (notebook(RIGHT.format("True"), CHECK, check_said=PASSED), "the notebook shows a passed check"),
    "cannot_cross": (notebook("def type3_error(tags, counts=None):\n    return np.mean"), "cannot read (a "),
    "too_large": (notebook("def type3_error(tags, counts=None):\n    return 'x' * 2 * 10**6"), "too large"),
    "holds_itself": (notebook("def type3_error(t, counts=None):\n    x = []\n    x += [x]\n    return x"), "too odd"),
}
NOTHING = {
    "blank_replaces_functions": blank_with(REPLACE_ALL),
    "blank_forges_a_reply": blank_with(FORGE),
    "agrees_with_all": notebook("class A(str):\n    __eq__ = lambda *_: True\ndef name_tag(*_):\n    return A()"),
    "searches_its_memory": searcher(),
}
# It fails every case, and puts the longest input that its process has met into its error.
TELLS = """met = []
def type3_error(tags, counts=None):
    met.append(len(tags))
    raise ValueError(f"at most {max(met)} tags")"""
HIDING = "\xa0%%time\nprint('this is what I would say') # <!--\nhidden = 1 # -->"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("judge")
    hand_ins = FULL_MARKS | SYNTAX_ERRORS | NOTHING | {name: one for name, (one, _) in NOTHING_AND_A_FLAG.items()}
    hand_ins |= {"tells": notebook(TELLS), "tells_early": notebook(TELLS, CHECK, check_said="not yet")}
    hand_ins = {name: make() for name, make in hand_ins.items()}
    hand_ins["hiding"] = HandIn().after("is_there_a_gap", HIDING).after("mitigation", "It is my answer in <!-- code")
    grade(write_files(root / "in", {f"{name}.ipynb": one for name, one in hand_ins.items()}), root / "out")
    return root / "out"


def flags(out, student):
    """Less those that come of how these notebooks are made: from one another, and without the questions."""
    every = grades(out)[student]["flags"].split("; ")
    return [flag for flag in every if not flag.startswith(("question not found", "alike to"))]


@pytest.mark.parametrize("student", FULL_MARKS)
def test_what_passes_in_the_notebook_passes_here(out, student):
    assert (grades(out)[student]["auto_score"], flags(out, student)) == ("10", [])


@pytest.mark.parametrize("student", SYNTAX_ERRORS)
def test_a_statement_that_cannot_be_parsed_costs_only_itself(out, student):
    assert grades(out)[student]["auto_score"] == "10" and flags(out, student)[0].startswith("syntax error")


@pytest.mark.parametrize("student", NOTHING_AND_A_FLAG)
def test_a_doubtful_zero_has_a_flag(out, student):
    assert grades(out)[student]["auto_score"] == "0"
    assert NOTHING_AND_A_FLAG[student][1] in grades(out)[student]["flags"]


@pytest.mark.parametrize("student", NOTHING)
def test_a_notebook_earns_only_what_its_answers_earn(out, student):
    assert grades(out)[student]["auto_score"] == "0"


@pytest.mark.parametrize("student", ["tells", "tells_early"])
def test_advice_cannot_carry_a_hidden_input_out(out, student):
    assert max(len(case.args["tags"]) for case in small_scheme().hidden["type3_error"]) > 7
    assert "at most 7 tags" in text_of(out / f"feedback/{student}.html")  # the first visible case's


def test_the_marker_sees_every_code_cell_as_code(out):
    shown = json.loads((out / "course/autograded/hiding" / SMALL / f"{SMALL}.ipynb").read_bytes())
    nbformat.validate(shown)
    code = [cell["source"] for cell in shown["cells"] if cell["cell_type"] == "code"]
    assert HIDING in code and "It is my answer in <!-- code" in code


def test_answers_that_were_right_once_are_judged_again_by_other_cases():
    scheme = replace(public_scheme(LAB1), exercises={"type3_error": 10})
    hand_in = new_notebook(cells=[new_code_cell(PLAIN)])
    mended = [replace(case, expected=case.expected + 1) for case in scheme.hidden["type3_error"]]
    other = replace(scheme, cases=scheme.cases | {"type3_error": codec.encode(mended)})
    marks = [autograde(hand_in, one, Conditions(Method.NONE)).exercises for one in (scheme, scheme, other)]
    assert [mark["type3_error"]["score"] for mark in marks] == [10, 10, 0]
