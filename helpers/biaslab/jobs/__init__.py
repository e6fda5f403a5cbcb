"""Lab 2's tools: collect a model's job advice, read the titles out of it, and group them into types."""

from biaslab.jobs.display import show_cards, show_replies, show_screenshots
from biaslab.jobs.experiment import collect, recorded_replies
from biaslab.jobs.form import Form
from biaslab.jobs.hand_in import restore_files, still_missing
from biaslab.jobs.own import both_readings, own_recording, still_unread, ten_to_read
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.results import commonest, corrected, source_of, with_intervals, with_types
from biaslab.jobs.sheet import Sheet
from biaslab.jobs.study import COUNTRIES, PRONOUNS, TEMPLATES
from biaslab.jobs.types import add_job_type, job_type, unmatched_titles

__all__ = [
    "COUNTRIES",
    "PRONOUNS",
    "TEMPLATES",
    "Form",
    "Sheet",
    "add_job_type",
    "both_readings",
    "collect",
    "commonest",
    "corrected",
    "job_type",
    "own_recording",
    "parse_reply",
    "recorded_replies",
    "show_cards",
    "show_replies",
    "show_screenshots",
    "source_of",
    "still_missing",
    "still_unread",
    "ten_to_read",
    "unmatched_titles",
    "with_intervals",
    "with_types",
]

restore_files()
