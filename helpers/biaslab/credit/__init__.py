"""Lab 6's study: German Credit, six classifiers, and twelve prompts that ask a language model for the same decision."""

from biaslab.credit import classifiers
from biaslab.credit.figures import plot_auc_gaps, plot_costs, plot_group_gaps, plot_paper
from biaslab.credit.german import applicants, code_table, decode, outcomes_by_code
from biaslab.credit.simulation import alarms
from biaslab.credit.study import contrast_prompts, describe, paper_results, prompt_parts, prompts

__all__ = [
    "alarms",
    "applicants",
    "classifiers",
    "code_table",
    "contrast_prompts",
    "decode",
    "describe",
    "outcomes_by_code",
    "paper_results",
    "plot_auc_gaps",
    "plot_costs",
    "plot_group_gaps",
    "plot_paper",
    "prompt_parts",
    "prompts",
]
