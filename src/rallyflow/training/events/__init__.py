"""Simulated tracks, and the training of the event network on them."""
