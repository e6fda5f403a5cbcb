"""Bias Lab: the data, model access, plot style and self-checks that the labs use."""

from biaslab.errors import LabError
from biaslab.models import hub

__all__ = ["LabError", "hub"]
