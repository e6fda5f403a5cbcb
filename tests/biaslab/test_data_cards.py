import hashlib

import pytest

from biaslab.paths import kit_path

CARDS = {
    "names.zip": "names",
    "ner_tags.csv.gz": "names",
    "ner_leads.csv.gz": "names",
    "ner_shortfalls.csv.gz": "names",
    "ner_outputs.json": "names",
    "geonames.csv": "geonames",
    "job_replies.jsonl": "jobs",
    "compas-scores-two-years.csv": "compas",
    "adult.data": "adult",
    "adult.test": "adult",
    "german.data": "german",
    "credit_decisions.jsonl.gz": "german",
    "credit_xgboost.json": "german",
    "swap_decisions.jsonl.gz": "swap",
    "project_plan.json": "project",
    "project_replies.jsonl.gz": "project",
    "project_verdicts.jsonl.gz": "project",
}


@pytest.mark.parametrize("file", CARDS)
def test_each_file_has_its_cards_checksum(file):
    digest = hashlib.sha256(kit_path("data", file).read_bytes()).hexdigest()
    assert digest in kit_path("data", "cards", f"{CARDS[file]}.md").read_text(encoding="utf-8")
