"""The data sets. data/README.md gives each one's source, licence and limits."""

from biaslab.data.names import baby_names, read_names
from biaslab.data.people import read_people
from biaslab.data.shipped import adult, compas, geonames, places

__all__ = ["adult", "baby_names", "compas", "geonames", "places", "read_names", "read_people"]
