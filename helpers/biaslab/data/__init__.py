"""The data sets. data/README.md gives each one's source, licence and limits."""

from biaslab.data.names import baby_names, places, read_names

__all__ = ["baby_names", "places", "read_names"]
