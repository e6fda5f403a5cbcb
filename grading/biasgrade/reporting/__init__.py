"""What people read and upload: grades, feedback, the report, and the LMS's file."""
