"""Bias Lab: the data, model access, plot style and self-checks that the labs use."""

from biaslab.errors import LabError

__all__ = ["LabError"]
