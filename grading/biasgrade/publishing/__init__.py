"""What is handed out: the release zip, the Gradescope zip and the site."""
