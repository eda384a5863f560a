"""Physical plausibility: the `verdicts`, the `scores` beside the paper's, and the table of `methods`."""
