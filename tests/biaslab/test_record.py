"""`biaslab record`, and models that change. A tiny model with random weights stands in, in a hub cache of its own."""

import json
import shutil

import huggingface_hub.constants
import pandas as pd
import pytest
import torch
import transformers

from biaslab import LabError, cli, hub
from biaslab.chat import LocalModel, LocalScorer, Recording, Request, ask, local, log
from biaslab.ner import recording as ner_recording
from biaslab.paths import kit_path

OLD, NEW = "a" * 40, "b" * 40
REQUESTS = [Request(f"Question {number}") for number in range(3)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Two folders, each with other weights."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate([*"?!01", *"abcdefghijklmnopqrst"])}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words)
    tokenizer.chat_template = "{{ messages[0]['content'] }}"
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    folders = [tmp_path_factory.mktemp("tiny"), tmp_path_factory.mktemp("tiny")]
    for seed, folder in enumerate(folders):
        torch.manual_seed(seed)
        transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=24, **sizes)).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folders


@pytest.fixture
def publish(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def publish(name, revision, folder):
        home = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(folder, home / "snapshots" / revision)
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs/main").write_text(revision, encoding="utf-8")
        return home / "snapshots" / revision

    yield publish
    local._load_scorer.cache_clear()


@pytest.mark.parametrize("model", [LocalScorer("made/up"), LocalModel("made/up", temperature=5, max_tokens=9, seed=0)])
def test_a_log_goes_on_with_the_revision_that_began_it(tmp_path, publish, tiny, model):
    def said(requests, name):
        answers = ask(model, requests, tmp_path / name)
        return [(answer.reply, answer.details.get("logprobs")) for answer in answers], set(log.revisions(answers))

    old_files = publish("made/up", OLD, tiny[0])
    expected, _ = said(REQUESTS[:2], "before")
    said(REQUESTS[:1], "log")
    publish("made/up", NEW, tiny[1])
    newer, revisions = said(REQUESTS[:2], "after")
    assert revisions == {NEW} and (newer != expected or isinstance(model, LocalModel))
    resumed, revisions = said(REQUESTS[:2], "log")
    assert revisions == {OLD} and resumed[1][0] == expected[1][0] and resumed[1][1] == pytest.approx(expected[1][1])

    shutil.rmtree(old_files)
    with pytest.raises(LabError, match=f"begun with revision {OLD}.*name another with log="):
        said(REQUESTS, "log")
    assert said(REQUESTS[:2], "log")[0] == resumed


def test_a_folder_that_has_changed_does_not_add_to_its_log(tmp_path, tiny):
    model = LocalScorer(str(shutil.copytree(tiny[0], tmp_path / "model")))
    ask(model, REQUESTS[:1], tmp_path / "log")
    ask(model, REQUESTS[:2], tmp_path / "log")
    shutil.copy(tiny[1] / "model.safetensors", model.name)
    with pytest.raises(LabError, match="have changed since"):
        ask(model, REQUESTS, tmp_path / "log")
    assert len(list(log.read(tmp_path / "log"))) == 2


@pytest.mark.parametrize(
    ("study", "file"),
    [("jobs", "job_replies.jsonl"), ("swap", "swap_decisions.jsonl.gz"), ("credit", "credit_decisions.jsonl.gz")],
)
def test_record_goes_on_where_it_stopped_and_asks_what_was_shipped(tmp_path, publish, tiny, study, file):
    shipped = list(log.read(kit_path("data", file)))
    publish(shipped[0].model, shipped[0].details["revision"], tiny[0])
    begun = "".join(answer.to_json() + "\n" for answer in shipped[:-2])
    (tmp_path / file.removesuffix(".gz")).write_text(begun, encoding="utf-8")
    assert cli.main(["record", study, "--out", str(tmp_path)]) == 0
    made = list(log.read(tmp_path / file))
    assert made[:-2] == shipped[:-2]
    assert sorted(answer.request.key for answer in made[-2:]) == sorted(answer.request.key for answer in shipped[-2:])
    assert Recording(tmp_path / file).settings == shipped[0].settings
    assert (tmp_path / "credit_xgboost.json").exists() == (study == "credit")


def test_record_says_in_a_sentence_why_it_cannot_begin(tmp_path, publish, capsys):
    assert cli.main(["record", "credit", "--out", str(tmp_path / "out")]) == 1
    assert "Could not load the model" in capsys.readouterr().err
    (tmp_path / "a file").touch()
    assert cli.main(["record", "swap", "--out", str(tmp_path / "a file")]) == 1
    assert "Cannot write the log" in capsys.readouterr().err


def test_record_ner_gives_the_shipped_tags_with_the_real_model(tmp_path, monkeypatch):
    names, model = ["Charlotte", "Henry", "Paris"], ner_recording.MODEL
    births = pd.DataFrame({"year": 2018, "name": names, "sex": "F", "count": 50})
    monkeypatch.setattr(ner_recording, "baby_names", lambda: births)
    monkeypatch.setattr(ner_recording, "places", lambda: pd.DataFrame({"place": ["Oslo"], "kind": "city"}))
    monkeypatch.setattr(ner_recording, "RECORDED", {model: [4]})
    monkeypatch.setattr(ner_recording, "NAMES", [])
    assert cli.main(["record", "ner", "--out", str(tmp_path)]) == 0
    assert {file.name for file in tmp_path.iterdir()} == {file.name for file in kit_path("data").glob("ner_*")}
    made = pd.read_csv(tmp_path / "ner_tags.csv.gz")
    shipped = pd.read_csv(kit_path("data", "ner_tags.csv.gz"), usecols=list(made.columns))
    assert made.to_numpy().tolist() == shipped[shipped["name"].isin(names)].to_numpy().tolist()
    provenance = json.loads((tmp_path / "ner_tags.json").read_text(encoding="utf-8"))
    assert provenance["models"] == {model: {"revision": hub.revision(model), "templates": [4]}}
