"""A study's sheets of clips, motions and predictions: what a row may say, and reading and editing them."""
