"""A study's config and sheets, and what the workflow asks of them."""
