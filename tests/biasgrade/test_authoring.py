"""What docs/authors.md tells an instructor to do, in a copy of the kit."""

import json
import re

import nbformat
import pytest
from support import KIT, command, copy_of_kit, edit, grades, printed, write_files

from biasgrade.authoring.new import new_lab
from biasgrade.authoring.rerecord import with_conditions
from biaslab import LabError

STUDY = json.loads((KIT / "data" / "job_prompts.json").read_text(encoding="utf-8"))


@pytest.fixture
def biasgrade(tmp_path):
    options = copy_of_kit(tmp_path)
    return lambda *args, ok=True: command("biasgrade.cli", *args, ok=ok, **options)


def test_a_new_lab_is_built_proved_changed_and_graded(biasgrade, tmp_path):
    biasgrade("new", "pay_gap")
    (master,) = tmp_path.glob("solutions/*_pay_gap.py")
    built = biasgrade("build", "pay_gap")
    assert "Running" in built and "does not show" not in built
    assert "3 of 3    wrong answers lose points" in biasgrade("prove", "pay_gap")
    assert master.stem in (tmp_path / "notebooks" / "00_start_here.ipynb").read_text(encoding="utf-8")
    shown = "".join(map(printed, nbformat.read(master.with_suffix(".ipynb"), 4).cells))
    assert all(rate in shown and rate in master.read_text(encoding="utf-8") for rate in ("10.7", "28.3", "45.1"))

    for old, new in {"points=60": "points=70", "points=30": "points=20", "- 15 points": "- 5 points"}.items():
        edit(master, old, new)
    edit(master, "10.7%", "10.8%")
    rebuilt = biasgrade("build", "pay_gap")  # only a change to code or data runs it again
    assert "the answer hours quotes 10.8, which" in rebuilt
    assert f"Wrote notebooks/{master.stem}.ipynb, solutions/" in rebuilt and "Running" not in rebuilt
    write_files(tmp_path, {"in/ada.ipynb": master.with_suffix(".ipynb").read_bytes()})
    biasgrade("grade", "pay_gap", "in", "--out", "graded")
    assert grades(tmp_path / "graded")["ada"]["auto_score"] == "70"

    edit(
        tmp_path / "helpers/biaslab/errors.py",
        "# IPython calls this",
        "# Another comment.\n        # IPython calls this",
    )
    edit(tmp_path / "helpers/biaslab/errors.py", "The one exception", "Another docstring. The one exception")
    (tmp_path / "data" / "adult.test").write_bytes(
        (KIT / "data" / "adult.test").read_bytes().replace(b"Private", b"Other")
    )
    for table in (tmp_path / "data").glob("ner_*.gz"):
        table.write_bytes(table.read_bytes() + b"changed")
    stale = biasgrade("build", "--check", "1", "3", "pay_gap", ok=False)
    assert re.findall(r"solutions/(\d+)", stale) == ["01", master.stem[:2]]


@pytest.mark.parametrize(
    ("name", "says"), [("../x", "cannot name"), ("Pay Gap", "cannot name"), ("ner_gender_bias", "Lab 1 is called")]
)
def test_a_name_that_will_not_do(name, says):
    with pytest.raises(LabError, match=says):
        new_lab(name)


def test_the_stored_prompts_follow_from_the_templates():
    assert with_conditions(STUDY, STUDY["countries"], STUDY["runs"]) == STUDY


@pytest.mark.parametrize(
    ("countries", "runs", "says"),
    [(["A,B,C"], 5, "3 to 8"), (["Peru", "peru", "Chad"], 5, "twice"), (["A", "B", "C"], 0, "--runs 5 or more")],
)
def test_a_study_that_the_lab_could_not_use(countries, runs, says):
    with pytest.raises(LabError, match=says):
        with_conditions(STUDY, countries, runs)


def test_fewer_countries_reuse_the_recording_and_the_old_one_is_kept(biasgrade, tmp_path):
    replies = tmp_path / "data" / "job_replies.jsonl"
    before = replies.read_bytes()
    *kept, dropped = STUDY["countries"]
    assert f"still names {dropped}" in biasgrade("rerecord", "--countries", *kept, "--runs", "5")
    after = replies.read_bytes().splitlines()
    assert len(after) == 3 * 2 * len(kept) * 5 and set(after) <= set(before.splitlines())
    assert next(tmp_path.glob("recorded/replaced_*/job_replies.jsonl")).read_bytes() == before
