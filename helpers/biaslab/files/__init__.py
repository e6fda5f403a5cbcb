"""Tables and text, as people really save them. `biaslab.paths` says where the kit's own files are."""
