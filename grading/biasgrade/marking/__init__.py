"""What people decide: sheets, adjustments, pairs and likeness, and the log of changes."""
