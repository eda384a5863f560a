"""Score predicted events against annotated ones."""
