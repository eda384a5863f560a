"""Predicted events against annotated ones."""
