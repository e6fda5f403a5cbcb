"""The visible checks: one module for each lab, named after it, with a dict EXERCISES."""
