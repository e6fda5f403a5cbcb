"""What stored nbgrader courses name: the plug-ins."""
