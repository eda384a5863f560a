"""From strokes to a match: the likeliest course of play under the rules, with its points, winners and score."""
