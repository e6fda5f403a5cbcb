"""The shipped tags: one table with a row for each name, and one record of where they came from."""

import json
from datetime import date
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from biaslab import hub
from biaslab.data import baby_names, places
from biaslab.errors import LabError
from biaslab.ner.live import MODEL, tag_names
from biaslab.ner.templates import TEMPLATES, fill
from biaslab.paths import kit_path

RECORDED = {MODEL: list(TEMPLATES), "dslim/distilbert-NER": [4], "dslim/bert-base-NER-uncased": [4]}
CITY_TEMPLATES = ["We flew to NAME", "NAME is far from here", "NAME has a busy airport", "They left NAME in the spring"]


def recorded_tags(model: str = MODEL) -> pd.DataFrame:
    """What `tag_names` gave for every name: a frame of `name, template, tag`."""
    if model not in RECORDED:
        raise LabError(f"There are recordings of {', '.join(RECORDED)}. For {model!r}, use tag_names.")
    columns = {f"{model} {number}": number for number in RECORDED[model]}
    table = pd.read_parquet(kit_path("data", "ner_tags.parquet"), columns=["name", *columns])
    parts = [table[["name"]].assign(template=number, tag=table[column]) for column, number in columns.items()]
    return pd.concat(parts, ignore_index=True)


def name_facts() -> pd.DataFrame:
    """What BERT's vocabulary says of each name: `pieces`, how many it is split into, and `is_word`,
    whether the name in lower case is a word of its own there."""
    return pd.read_parquet(kit_path("data", "ner_tags.parquet"), columns=["name", "pieces", "is_word"])


def recorded_leads() -> pd.DataFrame:
    """BERT's best person score minus its best other score: a frame of `kind, name, sentence, lead`.

    `kind` is `person` for the names with 50 or more births in 2018, in template 4, and `city` for real cities.
    """
    return pd.read_parquet(kit_path("data", "ner_leads.parquet"))


def record(folder: Path) -> None:
    """Make the recording again. Stopped, it goes on from the cache of `tag_names`."""
    births = baby_names()
    names = sorted(births["name"].unique())
    table = pd.DataFrame({"name": names})
    for model, numbers in RECORDED.items():
        for number, tags in tag_names(names, numbers, model).groupby("template")["tag"]:
            table[f"{model} {number}"] = tags.to_numpy()
    tokenizer = hub.load_tokenizer(MODEL)
    vocabulary = tokenizer.get_vocab()
    table["pieces"] = [len(ids) for ids in tokenizer(names, add_special_tokens=False)["input_ids"]]
    table["is_word"] = [name.lower() in vocabulary for name in names]
    provenance = {
        "format": 1,
        "date": date.today().isoformat(),
        "command": "biaslab record ner",
        "names": len(names),
        "templates": TEMPLATES,
        "models": {model: {"revision": hub.revision(model), "templates": RECORDED[model]} for model in RECORDED},
        "packages": {package: version(package) for package in ("torch", "transformers")},
    }
    folder.mkdir(parents=True, exist_ok=True)
    table.to_parquet(folder / "ner_tags.parquet", compression="zstd", index=False)
    _leads(births).to_parquet(folder / "ner_leads.parquet", compression="zstd", index=False)
    (folder / "ner_tags.json").write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")


def _leads(births: pd.DataFrame) -> pd.DataFrame:
    from biaslab.ner.tagger import load_tagger

    people = sorted(births.query("year == 2018 and count >= 50")["name"].unique())
    cities = places().query("kind == 'city'")["place"]
    rows = [("person", name, fill(TEMPLATES[4], name)) for name in people]
    rows += [("city", city, fill(template, city)) for city in cities for template in CITY_TEMPLATES]
    tagger = load_tagger(MODEL)
    scores = pd.DataFrame(tagger.scores([span for _, _, span in rows]).numpy(), columns=tagger.labels)
    lead = scores[["B-PER", "I-PER"]].max(axis=1) - scores.drop(columns=["B-PER", "I-PER"]).max(axis=1)
    table = pd.DataFrame([(kind, name, span[0]) for kind, name, span in rows], columns=["kind", "name", "sentence"])
    return table.assign(lead=lead)
