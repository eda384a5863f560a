"""A study's config, and what the workflow asks of it and of the sheets."""
