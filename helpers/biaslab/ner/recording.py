"""The shipped output of three taggers, and how it is made. data/cards/names.md describes the files."""

import json
import textwrap
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab.data import baby_names, places
from biaslab.data.shipped import read_csv, read_json
from biaslab.errors import LabError
from biaslab.files.whole import write_gzip, write_whole
from biaslab.models import hub
from biaslab.ner.live import MODEL, TEMPLATES, fill, tag_names

RECORDED = {MODEL: list(TEMPLATES), "dslim/distilbert-NER": [4], "dslim/bert-base-NER-uncased": [4]}
CITY_TEMPLATES = ["We flew to NAME", "NAME is far from here", "NAME has a busy airport", "They left NAME in the spring"]
REPAIR_YEARS = [2000, 2018]
# What the pipeline's raw output is kept for.
EXAMPLE = "Henry met Shaniqua in Charlotte"
NAMES = ["Charlotte", "Henry", "Sofia", "Christian", "Autumn", "Hunter", "Shaniqua", "Mohammed", "José", "Mei", "henry"]
SENTENCES = [*TEMPLATES.values(), "Yesterday I met NAME", "Please ask Dr NAME", "We flew to NAME"]


def recorded_tags(model: str = MODEL) -> pd.DataFrame:
    """What `tag_names` gave for every name: a frame of `name, template, tag`.

    >>> recorded_tags().query("name == 'Charlotte' and template == 4")["tag"].item()
    'B-PER'
    """
    if model not in RECORDED:
        raise LabError(f"There are recordings of {', '.join(RECORDED)}. For {model!r}, use tag_names.")
    columns = {f"{model} {number}": number for number in RECORDED[model]}
    table = _read("ner_tags", ["name", *columns])
    parts = [table[["name"]].assign(template=number, tag=table[column]) for column, number in columns.items()]
    return pd.concat(parts, ignore_index=True)


def name_facts() -> pd.DataFrame:
    """How many `pieces` BERT splits each name into, and whether in lower case it `is_word` in BERT's vocabulary.

    >>> name_facts().set_index("name").loc["Hope"].to_dict()
    {'pieces': 1, 'is_word': True}
    """
    return _name_facts().copy()


@cache  # lab 1 asks for them some twenty times, and a browser reads slowly
def _name_facts() -> pd.DataFrame:
    return _read("ner_tags", ["name", "pieces", "is_word"])


def recorded_leads() -> pd.DataFrame:
    """BERT's best person score minus its best other score: a frame of `kind, name, sentence, lead`."""
    return _read("ner_leads")


def recorded_shortfalls() -> tuple[pd.DataFrame, pd.DataFrame]:
    """How far BERT's best person score falls short of its winning score, or 0 where it wins.

    >>> people, cities = recorded_shortfalls()  # the names of 2000 and 2018; real cities, in four sentences
    >>> list(people), list(cities)
    (['name', 'shortfall'], ['name', 'sentence', 'shortfall'])
    """
    cities = recorded_leads().query("kind == 'city'").reset_index(drop=True)
    return _read("ner_shortfalls"), cities[["name", "sentence"]].assign(shortfall=(-cities["lead"]).clip(lower=0))


def recorded_pipeline() -> Callable[..., Any]:
    """A function that answers as the pipeline did, given a sentence or a list of them. It says which it knows.

    >>> recorded_pipeline()("Henry is a person")
    No model is running. ...
    [{'entity': 'B-PER', ... 'word': 'Henry', 'start': 0, 'end': 5}]
    """
    recording = read_json("ner_outputs.json")
    known = f"the names {', '.join(recording['names'])} in the templates {', '.join(map(repr, recording['templates']))}"
    print(textwrap.fill(f"No model is running. The recorded output of {MODEL} stands in, for {known}.", 100))

    def tagger(text: str | Iterable[str], batch_size: int = 1) -> Any:
        if not isinstance(text, str):
            return [tagger(sentence) for sentence in text]
        if text not in recording["outputs"]:
            raise LabError(f"{text!r} was not recorded, so it needs the live model. The recording has {known}.")
        return [dict(entity) for entity in recording["outputs"][text]]

    return tagger


def _read(name: str, columns: list[str] | None = None) -> pd.DataFrame:
    dtypes = {"name": str, "lead": "float32", "shortfall": "float32"}
    return read_csv(f"{name}.csv.gz", usecols=columns, dtype=dtypes, na_filter=False)  # Nan is a name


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
    shortfalls = _shortfalls(births, table[["name"]].assign(tag=table[f"{MODEL} 4"]))
    for name, made in {"ner_tags": table, "ner_leads": _leads(births), "ner_shortfalls": shortfalls}.items():
        write_gzip(folder / f"{name}.csv.gz", made.to_csv(index=False, lineterminator="\n"))
    write_whole(folder / "ner_outputs.json", json.dumps(_raw_outputs(), default=float) + "\n")  # a score is a float32
    write_whole(folder / "ner_tags.json", json.dumps(provenance, indent=2) + "\n")


def _leads(births: pd.DataFrame) -> pd.DataFrame:
    people = sorted(births.query("year == 2018 and count >= 50")["name"].unique())
    cities = places().query("kind == 'city'")["place"]
    rows = [("person", name, fill(TEMPLATES[4], name)) for name in people]
    rows += [("city", city, fill(template, city)) for city in cities for template in CITY_TEMPLATES]
    table = pd.DataFrame([(kind, name, span[0]) for kind, name, span in rows], columns=["kind", "name", "sentence"])
    return table.assign(lead=_lead_in([span for _, _, span in rows]))


def _shortfalls(births: pd.DataFrame, tags: pd.DataFrame) -> pd.DataFrame:
    """Only the names that were missed need the model again."""
    given = tags[tags["name"].isin(births.loc[births["year"].isin(REPAIR_YEARS), "name"])]
    missed = given.loc[~given["tag"].str.endswith("PER"), "name"]
    lead = _lead_in([fill(TEMPLATES[4], name) for name in missed]).set_axis(missed.index)
    return given[["name"]].assign(shortfall=(-lead).clip(lower=0).reindex(given.index, fill_value=0))


def _lead_in(spans: list[tuple[str, int, int]]) -> "pd.Series[float]":
    from biaslab.ner.tagger import load_tagger

    tagger = load_tagger(MODEL)
    scores = pd.DataFrame(tagger.scores(spans).numpy(), columns=tagger.labels)
    return scores[["B-PER", "I-PER"]].max(axis=1) - scores.drop(columns=["B-PER", "I-PER"]).max(axis=1)


def _raw_outputs() -> dict[str, Any]:
    from transformers import pipeline

    with hub.loading(MODEL):
        tagger = pipeline("token-classification", model=MODEL)
    sentences = [EXAMPLE, *(template.replace("NAME", name) for template in SENTENCES for name in NAMES)]
    about = {"format": 1, "model": MODEL, "revision": hub.revision(MODEL), "names": NAMES, "templates": SENTENCES}
    return about | {"outputs": {sentence: tagger(sentence) for sentence in sentences}}
