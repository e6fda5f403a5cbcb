"""assignment.toml, and the labs as it sets them."""

import builtins
import re

import pytest
from support import LAB1, LAB2, write_files

from biasgrade.lab import notebooks
from biasgrade.lab.master import all_labs
from biasgrade.lab.selection import _variables
from biasgrade.lab.settings import Settings, example, read_settings
from biaslab import LabError


@pytest.fixture
def read(tmp_path):
    def with_settings(text, labs=(LAB1, LAB2)):
        return read_settings(write_files(tmp_path, {"assignment.toml": text}) / "assignment.toml", list(labs))

    return with_settings


def prose(lab):
    cells = notebooks.student_notebook(lab).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_the_example_changes_nothing_and_each_of_its_lines_works(read):
    text = example([LAB1, LAB2])
    settings, labs = read(text)
    assert settings == Settings() and [lab.parts for lab in labs] == [LAB1.parts, LAB2.parts]
    for line in set(re.findall(r"(?m)^# (\w+ = .*)", text.partition("[lab1.points]")[0])):
        assert read(text.replace(f"# {line}", line), [LAB1])[1][0].cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_terms_reach_the_notebook(read, encoding):
    text = 'title = "Devoir à rendre"\r\ndeadline = 2027-02-05\r\nupload = "Moodle"\r\nlate_penalty = 7.5\r\n'
    _, (lab, _) = read(text.encode(encoding))
    for words in ("Devoir à rendre", "Friday 05 February 2027, 23:59", "Moodle", "7.5%", "AI tool"):
        assert words in prose(lab)


def test_points_reach_the_prose_the_table_and_the_rubric(read):
    _, (lab, _) = read("[lab1.points]\ntype2_error = 8\nis_there_a_gap = 7\nname_tag = 0\n")
    assert sum(lab.parts.values()) == 101 and lab.exercises["name_tag"] == 0
    assert "*5, 8 and 5 points, about" in prose(lab) and "| 2. Three ways to be wrong | 18 |" in prose(lab)
    assert [line.points for line in lab.questions["is_there_a_gap"].lines] == [2.8, 1.4, 1.4, 1.4]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("\ntitel = 'A'", "line 2: there is no setting 'titel'. Did you mean title"),
        ("\n\ntitle = “A”", "line 3.*straight quotes"),
        ("title = 'A'\ntitle = 'B'", "line 2"),
        ("# x\nlate_penalty = '10%'", "line 2: late_penalty should be a number from 0 to 100"),
        ("late_penalty = 110", "line 1: late_penalty"),
        ("missing = 0", 'line 1: missing should be "hold" or "zero"'),
        ("[lab1]\ntitle = 'A'", "line 2: title is for the whole assignment"),
        ("leave_out = ['mitigation']", "line 1: leave_out is for one lab"),
        ("\n[lab9]", "line 2: there is no setting 'lab9'"),
        ("lab1 = 'core'", r"line 1: write \[lab1\]"),
        ("[lab1]\nleave_out = [\n'name_tag',\n'mitigaton',\n]", "line 4: .*Did you mean mitigation"),
        ("[lab1]\nleave_out = 'mitigation'", "line 2: leave_out should be a list"),
        ("[lab2.points]\nbonferroni = 1\n[lab1.points]\nbonferroni = 1", "line 4: lab 1 has no part"),
        ("[lab1.points]\nname_tag = 1\nmitigation = -1", "line 3: points should be"),
        ("[lab1.points]\nname_tag = nan", "line 2: points should be"),
        ("parts = 'core'\n[lab1.points]\nmitigation = 3", "line 3: mitigation has points, but is left out"),
        ("[lab1]\nparts = []", "line 2: no part of lab 1 has points"),
        ("[lab1]\nleave_out = ['expectation']", "line 2: source_of_the_bias builds on expectation"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, says):
    with pytest.raises(LabError, match=f"assignment.toml.*{says}"):
        read(text)


def minutes(lab):
    """Those that its tasks state, and reading: 100 words of prose a minute, less the hints, or 10 lines of code."""
    text = re.sub(r"(?s)<details>.*?</details>", "", " ".join(prose(lab).split()))
    cells = [cell for cell in lab.cells if cell.cell_type == "code" and "solution_only" not in cell.metadata]
    code = re.sub(r"(?s)# BEGIN SOLUTION.*?# END SOLUTION", "", "\n".join(cell.source for cell in cells))
    tasks = sum(map(int, re.findall(r"(\d+) minutes[^.*]*\.\*", text)))
    return tasks + len(text.split()) / 100 + len(re.findall(r"(?m)^ *\w", code)) / 10


def test_each_core_takes_two_hours_at_most_and_supplies_no_solution(read):
    for lab in read("parts = 'core'", all_labs()[:6])[1]:
        assert 90 < minutes(lab) <= 120 and lab.time.startswith("about 2 hours"), lab.name
        assert list(lab.parts) == lab.core and lab.supplied == []
        text = notebooks.as_text(notebooks.student_notebook(lab))
        assert [name for name in lab.left_out if "_" in name and name in text] == []


def test_a_lab_with_no_core_is_set_whole_unless_its_own_section_asks_for_one(read):
    project = all_labs()[-1:]
    assert read("parts = 'core'", project)[1][0].parts == project[0].parts
    with pytest.raises(LabError, match="line 2: lab 7 has no core"):
        read("[lab7]\nparts = 'core'", project)


def choices(lab):
    """Each part alone, with those that build on it, and runs of several."""
    for name in lab.parts:
        yield [name, *(later for later, earlier in lab.builds_on.items() if earlier == name)]
    names = [name for name in lab.parts if name not in lab.builds_on]
    yield from (names[start : start + 4] + list(lab.builds_on) for start in range(0, len(names) - 4, 3))


@pytest.mark.parametrize("whole", all_labs(), ids=lambda lab: lab.name)
def test_whatever_is_left_out_the_rest_is_numbered_and_has_all_that_it_uses(read, whole):
    ever_set = set().union(*(_variables(cell).sets for cell in whole.cells))
    for left_out in choices(whole):
        _, (lab,) = read(f"[lab{whole.number}]\nleave_out = {left_out!r}", [whole])
        assert set(lab.parts) == whole.parts.keys() - set(left_out)
        cells = [cell for cell in lab.cells if not cell.metadata.keys() & {"solution_only", "answer", "rubric"}]
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        assert not re.search(r"\{(if |numbers?[:}]|points\})", text)
        for pattern in (r"## (\d+)\. ", r"### Question (\d+)"):
            numbers = re.findall(f"(?m)^{pattern}", text)
            assert numbers == [str(number + 1) for number in range(len(numbers))], left_out
        last = re.findall(r"(?m)^### Exercises? (?:\d+ \w+ )?(\d+)", text)[-1]
        assert int(last) == sum("exercise" in cell.metadata for cell in cells), left_out

        known = {"data", "model", "student", *vars(builtins)}
        for cell in cells:
            variables = _variables(cell)
            assert (variables.reads & ever_set) - known - variables.sets == set(), left_out
            known |= variables.sets
        assert not (set(left_out) - set(lab.supplied)) & set(re.findall(r"`(\w+_\w+)", text)), left_out
