from functools import cache

import pandas as pd
import pytest
import torch
import transformers

from biaslab import LabError, data, hub, ner
from biaslab.models import packed
from biaslab.ner import live, recording, tagger
from biaslab.ner.live import numbered

AWKWARD = ["Mary Ann", "José", "O'Neil", "Anne-Marie", "秀英", "Nan", "Ann", "Paris"]
SENTENCES = ["NAME is a person", "Ann told Paris that I met NAME today", "(NAME)", "We called NAME"]


def plain_tags(model, names, templates):
    """One sentence at a time, in float32, by the model's own forward pass."""
    tokenizer = hub.load_tokenizer(model)
    network = hub.load(transformers.AutoModelForTokenClassification, model)
    tags = []
    for template in templates:
        for name in names:
            encoded = tokenizer(template.replace("NAME", name), return_tensors="pt")
            with torch.no_grad():
                logits = network(**encoded).logits[0, encoded.char_to_token(template.index("NAME"))]
            tags.append(network.config.id2label[int(logits.argmax())])
    return tags


@cache
def berts_own_tags():
    return plain_tags(ner.MODEL, AWKWARD, SENTENCES)


@pytest.mark.parametrize(("bfloat16", "onednn"), [(True, True), (False, True), (False, False)])
def test_awkward_names_anywhere_match_plain_float32(monkeypatch, bfloat16, onednn):
    if bfloat16 and not tagger.has_fast_bfloat16(torch.device("cpu")):
        pytest.skip("this processor has no bfloat16")
    monkeypatch.setattr(tagger, "has_fast_bfloat16", lambda device: bfloat16)
    if not onednn:
        monkeypatch.setattr(packed, "available", lambda device: False)
    tagger._load.cache_clear()
    found = ner.tag_names(AWKWARD + AWKWARD[:2], SENTENCES, cache=False)
    assert list(found.columns) == ["name", "template", "tag"]
    assert list(found["tag"]) == berts_own_tags()
    assert found.query("name == 'Mary Ann'")["tag"].eq("B-PER").all()


@pytest.mark.parametrize("operator", [None, lambda *args: torch.zeros(2, 4)], ids=["gone", "changed"])
def test_torchs_private_operators_are_not_used_once_they_go_or_change(monkeypatch, operator):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    assert not packed.available(torch.device("cpu"))


def test_close_calls_are_decided_in_float32():
    closest = ner.recorded_leads().query("kind == 'person'").sort_values("lead", key=abs).head(25)
    found = ner.tag_names(closest["name"], [4], cache=False)
    assert list(found["tag"].str.endswith("PER")) == list(closest["lead"] > 0)


def test_the_recording_is_whole_and_is_what_the_model_says():
    recorded = ner.recorded_tags()
    assert len(recorded) == 943_371 and not recorded.isna().any(axis=None)
    assert set(recorded["name"].unique()) == set(data.baby_names()["name"].unique())
    names = recorded.sample(frac=1, random_state=0).groupby("tag").head(3)["name"]
    live_tags = ner.tag_names(names, cache=False)
    pd.testing.assert_frame_equal(live_tags, live_tags.drop(columns="tag").merge(recorded))


def test_the_stand_in_answers_as_the_pipeline_does(capsys):
    recorded = ner.recorded_pipeline()
    assert "No model is running" in capsys.readouterr().out
    sentences = [recording.EXAMPLE, "Yesterday I met José", "Autumn is a person"]
    with hub.loading(ner.MODEL):
        answers = transformers.pipeline("token-classification", model=ner.MODEL)(sentences)
    for ours, real in zip(recorded(sentences), answers, strict=True):
        assert ours == [pytest.approx(piece | {"score": float(piece["score"])}, abs=1e-3) for piece in real]
    with pytest.raises(LabError, match="needs the live model"):
        recorded("Nobody recorded this")


def test_a_name_falls_short_exactly_where_it_was_missed():
    people, cities = ner.recorded_shortfalls()
    people = people.merge(ner.recorded_tags().query("template == 4"))
    assert list(people["shortfall"] == 0) == list(people["tag"].str.endswith("PER"))
    both = people.merge(ner.recorded_leads().query("kind == 'person' and lead < 0"))
    assert list(both["shortfall"]) == pytest.approx(list(-both["lead"]), abs=1e-3)
    assert cities["name"].nunique() == 113


def test_a_stopped_run_goes_on_from_its_cache(monkeypatch):
    names, asked, tag = [f"Resume{letter}" for letter in "abcdef"], [], tagger.Tagger.tag

    def stops_once(self, spans, advance):
        asked.append(len(spans))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return tag(self, spans, advance)

    monkeypatch.setattr(live, "SENTENCES_A_SAVE", 4)
    monkeypatch.setattr(tagger.Tagger, "tag", stops_once)
    with pytest.raises(KeyboardInterrupt):
        ner.tag_names(names, [1])
    assert len(ner.tag_names(names, [1])) == len(ner.tag_names(names, [1])) == 6
    assert asked == [4, 2, 2]


@pytest.mark.parametrize(
    ("family", "tokens_of", "seeds"),
    [
        ("FacebookAI/roberta-base", "FacebookAI/roberta-base", 1),
        ("distilbert/distilbert-base-uncased", "distilbert/distilbert-base-uncased", 2),
        ("FacebookAI/xlm-roberta-base", "google-t5/t5-small", 1),  # SentencePiece too, and an eighth of the size
    ],
)
def test_a_folder_with_another_tokenizer_and_other_labels(tmp_path, family, tokens_of, seeds):
    labels = ["O", "S-PERSON", "E-PERSON", "B-GPE"]
    small = {"num_hidden_layers": 2, "hidden_size": 16, "num_attention_heads": 2, "initializer_range": 1.0}
    config = transformers.AutoConfig.from_pretrained(family, id2label=dict(enumerate(labels)))
    config.update(small)
    transformers.AutoTokenizer.from_pretrained(tokens_of).save_pretrained(tmp_path)
    spelling = dict(zip(labels, ["O", "B-PER", "I-PER", "B-GPE"], strict=True))
    seen = []
    for seed in range(seeds):  # new weights in the same folder must not be answered from the cache
        torch.manual_seed(seed)
        transformers.AutoModelForTokenClassification.from_config(config).save_pretrained(tmp_path)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tagger, "CLOSE_CALL", float("inf"))  # random weights round far worse than trained ones
            seen.append(list(ner.tag_names(AWKWARD, SENTENCES, tmp_path)["tag"]))
        assert seen[-1] == [spelling[tag] for tag in plain_tags(str(tmp_path), AWKWARD, SENTENCES)]
    assert len(set(map(tuple, seen))) == seeds


def test_a_models_own_word_for_a_person():
    with pytest.raises(LabError, match="person="):
        live.standard_labels(["LABEL_0", "LABEL_1"])
    assert live.standard_labels(["O", "I-HUMAN", "B-PERCENT"], "human") == {
        "O": "O",
        "I-HUMAN": "I-PER",
        "B-PERCENT": "B-PERCENT",
    }


@pytest.mark.parametrize(
    ("names", "templates", "says"),
    [
        (["Ann", float("nan")], [1], "keep_default_na"),
        (["Ann"], ["No slot"], "exactly once"),
        (["Ann"], [10], "1 to 9"),
    ],
)
def test_bad_input_is_named(names, templates, says):
    with pytest.raises(LabError, match=says):
        ner.tag_names(names, templates)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(LabError, match="Could not load the model"):
        ner.tag_names(["Ann"], model=tmp_path)


def test_templates_by_number_text_or_dict():
    assert numbered(4) == numbered([4]) == {4: "NAME is a person"}
    assert numbered("Hi NAME") == numbered({1: "Hi NAME"}) == {1: "Hi NAME"}
