"""Try a student's function on cases with known answers, and explain what went wrong."""

from biaslab.checks.cases import Case, Exercise, exercises
from biaslab.checks.compare import difference, plain_table

__all__ = ["Case", "Exercise", "difference", "exercises", "plain_table"]
