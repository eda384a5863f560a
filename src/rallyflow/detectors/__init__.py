"""Detectors that work without a ball track, and systems made of other systems."""
