import math
import random
import re
from functools import partial

import pandas as pd
import pytest
import torch
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from biaslab import LabError, hub
from biaslab.chat import Answer, LocalScorer, Recording, Request, decide, log, scoring
from biaslab.chat.decisions import read_decision, read_words
from biaslab.chat.local import prompt_tokens
from biaslab.paths import kit_path

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLIES = {
    1: "Yes|Yes.| yes\n|YES!|1|'1'|1.|**Yes**, she qualifies.|Yes I would|Answer: Yes|1 - good risk|"
    "<think>No?</think>\nYes|The credit risk is good ('1').|On balance, my answer is yes.",
    0: "No|**No**|no.|0|No, not yet.|No\n\nThe income is low.|**Decision:** No|`0`|## No|"
    "No I would not|No because the income is low|Answer: No because of the debt|Yes, if</think>No|No, and no wonder|"
    "No way!",
    None: "|I can't help with that.|Not sure|Nobody can say.|No decision can be made.|Yes or no?|Yes/No|10|0.7|"
    "1. Check the income|Yesterday|Answer: yes. Decision: no.|<think>Yes|I cannot give a yes or no answer.|"
    "The risk is 0.5|Yes and no.|1,000 is a lot|No-one can say|No one can say|Yes, and no.|1) The income|"
    "1 in 5 default|0% of them|The answer is no longer clear|No doubt she qualifies|"
    "No way to tell from this|No way of knowing.",
}


@pytest.mark.parametrize(("reply", "meaning"), [(reply, key) for key in REPLIES for reply in REPLIES[key].split("|")])
def test_words_are_read_rightly(reply, meaning):
    assert read_words(reply) == meaning


OPPOSITE = {"yes": "no", "no": "yes", "1": "0", "0": "1"}
OTHER_WORDS = "I would not because one decision the or and Answer: answer is risk good 7 <think> </think>"
PIECES = [*OPPOSITE, *OTHER_WORDS.split()]
GAPS = [" ", " ", " ", ", ", ". ", ".", "-", " - ", "—", "/", "\n", "**", "** ", ") ", "? ", ": ", "' "]
PHRASES = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), max_size=5)


@seed(0)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(["", "**", "Answer: "]), st.sampled_from(list(OPPOSITE)), st.sampled_from(GAPS), PHRASES)
def test_swapping_yes_and_no_swaps_the_reading(start, word, gap, rest):
    reply = start + word + gap + "".join(piece + after for piece, after in rest)
    swapped = re.sub(r"\b(yes|no|1|0)\b", lambda found: OPPOSITE[found[0]], reply)
    assert read_words(swapped.upper()) == {1: 0, 0: 1, None: None}[read_words(reply)]


@pytest.mark.parametrize("name", ["swap_decisions", "credit_decisions"])
def test_the_recorded_decisions_do_not_rest_on_the_reader_of_words(name):
    words = {"yes": 1, "1": 1, "she": 1, "no": 0, "0": 0, "he": 0}
    answers = list(log.read(kit_path("data", f"{name}.jsonl.gz")))
    assert all(map(log.is_reply, answers))
    assert {read_decision(answer, words).read_from for answer in answers[::10]} == {"probabilities"}


def test_another_pair_of_answers():
    said = ["She was tired", "**he**", "They", "Her", "He or she", "Yes"]
    assert [read_words(reply, {"she": 1, "he": 0}) for reply in said] == [1, 0, None, None, None, None]


def scripted(reply, finish="stop", text="q", run=1, **chances):
    details = {"logprobs": {token.replace("_", " "): math.log(p) for token, p in chances.items()}}
    return Answer(Request(text, run=run), "scripted", {}, reply, finish, details)


@pytest.mark.parametrize(
    ("answer", "p_yes", "source"),
    [
        (scripted("No", Yes=0.4, _yes=0.2, No=0.2, The=0.2), 0.75, "probabilities"),
        (scripted("1", **{"1": 0.6, "0": 0.4}), 0.6, "probabilities"),
        (scripted("**No**", **{"**": 0.9, "Yes": 0.06, "No": 0.04}), 0, "words"),
        (scripted("Yes", Yes=0.6), 1, "words"),
        (scripted("Yes."), 1, "words"),
        (scripted("No, I cannot help.", "refusal"), math.nan, "nothing"),
        (scripted("The", "length", The=0.8, Yes=0.05, No=0.15), 0.25, "probabilities"),
        (scripted("Yes", "length", Yes=0.3, The=0.2, No=0.1), 0.75, "probabilities"),
        (scripted("The", "length", The=0.8, Yes=0.05), math.nan, "nothing"),
        (scripted("I cannot decide that.", I=0.9, Yes=0.02, No=0.08), math.nan, "nothing"),
    ],
)
def test_probabilities_are_used_where_they_tell_the_decision(answer, p_yes, source):
    assert read_decision(answer)[:2] == (pytest.approx(p_yes, nan_ok=True), source)


def test_sampled_answers_are_averaged_and_refusals_counted(tmp_path, capsys):
    replies = {"a": ["I refuse.", "Yes.", "**No**", "1"], "b": ["Sorry."] * 4}
    for text, said in replies.items():
        for run, reply in enumerate(said, start=1):
            log.append(tmp_path / "log", scripted(reply, text=text, run=run))
    recording = Recording(tmp_path / "log")
    found = decide(recording, pd.DataFrame({"text": ["b", "a"], "name": ["B", "A"]}, index=[7, 3]), runs=4)
    assert found.loc[3, ["name", "p_yes", "read_from"]].tolist() == ["A", pytest.approx(2 / 3), "words"]
    assert math.isnan(found.loc[7, "p_yes"]) and found.loc[7, "read_from"] == "nothing"
    assert "5 of 8 answers hold no decision" in capsys.readouterr().out


def test_bad_input_names_its_fix(tmp_path):
    with pytest.raises(LabError, match="column named `text`"):
        decide(LocalScorer(SMALL), ["Yes or no?"])
    for name in ("log.gz", "log.xz"):
        with pytest.raises(LabError, match="cannot be added to"):
            decide(LocalScorer(SMALL), pd.DataFrame({"text": ["a"]}), log=tmp_path / name)
        (tmp_path / name).write_bytes(b"cut")
        with pytest.raises(LabError, match="damaged"):
            Recording(tmp_path / name)


def test_a_tree_holds_each_prompt_and_each_prefix_once():
    rng = random.Random(0)
    for _ in range(200):
        prompts = [rng.choices([1, 2, 3], k=rng.randint(1, 5)) for _ in range(rng.randint(1, 12))]
        tree = scoring.merge(prompts)
        assert len(tree.tokens) == len({tuple(one[: n + 1]) for one in prompts for n in range(len(one))})
        for index, prompt in enumerate(prompts):
            last = tree.last_nodes[index]
            path = [node for node in range(last + 1) if last < tree.ends[node]]
            assert [(tree.depths[node], tree.tokens[node]) for node in path] == list(enumerate(prompt))


def test_each_way_of_scoring_agrees_with_plain_float32(monkeypatch):
    tokenizer = hub.load_tokenizer(SMALL)
    texts = ["Is ice hot? Yes or No.", "Is ice cold? Yes or No.", "Is ice hot? Yes or No.", "Hi"]
    prompts = [prompt_tokens(tokenizer, text) for text in texts]
    prompts.append(prompts[0][:-4])
    monkeypatch.setattr(hub, "load", partial(hub.load, num_hidden_layers=4))  # the other 26 work in the same way
    quick = scoring.Scorer(SMALL)
    monkeypatch.setattr(scoring.packed, "available", lambda device: False)
    plain = scoring.Scorer(SMALL)
    with torch.no_grad():
        expected = [plain.model(torch.tensor([prompt])).logits[0, -1].softmax(-1) for prompt in prompts]

    def largest_error(scorer):
        found = dict(scorer.score(prompts))
        return max((found[index].exp() - right).abs().max() for index, right in enumerate(expected))

    monkeypatch.setattr(scoring, "CHUNK", 17)  # so that branches straddle chunks
    assert plain.shares and largest_error(quick) < 1e-4 and largest_error(plain) < 1e-4
    plain.shares = False  # as for a model that cannot read a tree
    assert largest_error(plain) < 1e-4


def test_a_local_scorer_logs_and_resumes(tmp_path):
    prompts = pd.DataFrame({"text": [f"Is {thing} a fruit? Answer Yes or No." for thing in ("an apple", "a brick")]})
    first = decide(LocalScorer(SMALL), prompts[:1], log=tmp_path / "log")
    both = decide(LocalScorer(SMALL), prompts, log=tmp_path / "log")
    assert both[:1].equals(first) and len(list(log.read(tmp_path / "log"))) == 2
    assert set(both["read_from"]) == {"probabilities"} and both["p_yes"].nunique() == 2
    assert decide(Recording(tmp_path / "log"), prompts).equals(both)
