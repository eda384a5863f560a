"""Comparing methods that estimate or generate motion: one protocol, its tables, and a ranking."""
