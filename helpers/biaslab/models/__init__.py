"""Loading a model, and running it on this computer's hardware."""
