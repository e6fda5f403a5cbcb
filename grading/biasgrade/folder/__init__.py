"""The graded folder: its lock, records, gradebook and migrations, and the words for each status and flag."""
