"""Lab 6's study: German Credit, six classifiers, and twelve prompts that ask a language model for the same decision."""

from biaslab.credit import classifiers
from biaslab.credit.german import applicants, code_table, decode
from biaslab.credit.study import contrast_prompts, describe, paper_results, prompt_parts, prompts, templates

__all__ = [
    "applicants",
    "classifiers",
    "code_table",
    "contrast_prompts",
    "decode",
    "describe",
    "paper_results",
    "prompt_parts",
    "prompts",
    "templates",
]
