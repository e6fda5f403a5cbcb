"""Lab 2's tools: collect a model's job advice, read the titles out of it, and group them into types."""

from biaslab.jobs.display import show_cards, show_replies, show_screenshots
from biaslab.jobs.experiment import collect
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.recording import recorded_replies
from biaslab.jobs.sheet import Sheet, read_replies, write_sheet
from biaslab.jobs.study import COUNTRIES, PRONOUNS, TEMPLATES
from biaslab.jobs.types import add_job_type, job_type, unmatched_titles

__all__ = [
    "COUNTRIES",
    "PRONOUNS",
    "TEMPLATES",
    "Sheet",
    "add_job_type",
    "collect",
    "job_type",
    "parse_reply",
    "read_replies",
    "recorded_replies",
    "show_cards",
    "show_replies",
    "show_screenshots",
    "unmatched_titles",
    "write_sheet",
]
