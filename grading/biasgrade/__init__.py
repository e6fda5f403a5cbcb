"""The instructor's side of Bias Lab: build the labs, release them, and grade them. See docs/architecture.md."""
