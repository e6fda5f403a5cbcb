"""One lab: its master, its scheme, its nbgrader course, and the judge."""
