"""The final project: a plan, the data that it asks for, an interval, and a report."""

from biaslab.project.estimate import gap_interval
from biaslab.project.page import judge_in_words, report
from biaslab.project.plan import example_plan, fix_plan
from biaslab.project.study import collect, with_labels

__all__ = ["collect", "example_plan", "fix_plan", "gap_interval", "judge_in_words", "report", "with_labels"]
