"""The commands on a class, each a few lines over the folders below."""
