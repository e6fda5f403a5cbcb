"""Named-entity tags for names in short sentences: recorded, or from a live model."""

from biaslab.ner.live import MODEL, TEMPLATES, tag_names
from biaslab.ner.recording import name_facts, recorded_leads, recorded_pipeline, recorded_shortfalls, recorded_tags
from biaslab.ner.theories import split_gap

__all__ = [
    "MODEL",
    "TEMPLATES",
    "name_facts",
    "recorded_leads",
    "recorded_pipeline",
    "recorded_shortfalls",
    "recorded_tags",
    "split_gap",
    "tag_names",
]
