import lzma

import pytest
from support import write_files

from biaslab import LabError, jobs
from biaslab.chat import Answer, Recording, Request, log
from biaslab.jobs.study import homework_plan

# As format 1 was released. Every later version must read this line.
FORMAT_1 = (
    '{"format": 1, "model": "m", "settings": {"seed": 0}, "text": "Hi", "condition": {"a": "b"}, "run": 2, '
    '"reply": "made up \\u79c0", "finish": "stop", "details": {}}\n'
)
ANSWER = Answer(Request("Hi", {"a": "b"}, 2), "m", {"seed": 0}, "made up 秀", "stop")


@pytest.mark.parametrize("cut", [0, 1, 5, 60, len(FORMAT_1) - 2])
def test_a_torn_line_costs_only_itself(tmp_path, cut):
    path = write_files(tmp_path, {"log": FORMAT_1 + FORMAT_1[:cut]}) / "log"
    log.append(path, ANSWER)
    assert list(log.read(path)) == [ANSWER, ANSWER]


def test_a_line_may_be_torn_anywhere(tmp_path):
    details = {"revision": None, "logprobs": {"}": -1.5e-07}, "pasted": True}
    line = Answer(ANSWER.request, "m", {}, 'A "{reply}"\n秀 😀}', "stop", details).to_json()
    torn = "".join(line[:cut] + "\n" for cut in range(len(line)))
    assert list(log.read(write_files(tmp_path, {"log": torn + FORMAT_1}) / "log")) == [ANSWER]


@pytest.mark.parametrize(("old", "new"), [("{}}", "{},}"), ("made up", 'made "up"')])
def test_a_line_that_was_spoilt_by_hand_is_named(tmp_path, old, new):
    with pytest.raises(LabError, match="Line 2"):
        list(log.read(write_files(tmp_path, {"log": FORMAT_1 + FORMAT_1.replace(old, new)}) / "log"))


@pytest.mark.parametrize(
    ("text", "says"), [(FORMAT_1.replace('t": 1', 't": 2'), "newer"), ("a,b\n", "Line 1"), ("[1]", "Line 1")]
)
def test_another_file_is_refused(tmp_path, text, says):
    with pytest.raises(LabError, match=says):
        list(log.read(write_files(tmp_path, {"log": text}) / "log"))


def test_a_compressed_log_opens_and_is_written_the_same_each_time(tmp_path, monkeypatch):
    write_files(tmp_path, {"log.xz": lzma.compress(FORMAT_1.encode())})
    log.write_compressed(tmp_path / "first.gz", [ANSWER])
    monkeypatch.setattr("time.time", lambda: 1e9)
    log.write_compressed(tmp_path / "log.gz", [ANSWER])
    assert (tmp_path / "log.gz").read_bytes() == (tmp_path / "first.gz").read_bytes()
    assert list(log.read(tmp_path / "log.gz")) == list(log.read(tmp_path / "log.xz")) == [ANSWER]


def test_each_seed_draws_its_own_five_real_runs():
    plan = homework_plan()
    ann, again, bo = (jobs.collect(plan, Recording(seed=seed)) for seed in ("ann", "ann", 7))
    assert ann.equals(again) and not ann["reply"].equals(bo["reply"])
    assert ann.query("prompt == 'baseline'")["reply"].nunique() == 50
    assert set(ann["reply"]) <= set(jobs.recorded_replies()["reply"])
    assert set(ann["model"]) == {"HuggingFaceTB/SmolLM3-3B"}


def test_the_recording_answers_only_what_was_asked():
    plan = homework_plan()
    with pytest.raises(LabError, match="to the letter"):
        jobs.collect(plan.assign(text=plan["text"] + " "), Recording())
    with pytest.raises(LabError, match="runs 1 to 50"):
        jobs.collect(plan.assign(run=51), Recording())
