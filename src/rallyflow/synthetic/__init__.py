"""Generated rallies and motions, whose right answers are known."""
