"""Decode a tennis match from its strokes: the likeliest course of play, with its points, winners and score.

`gathering` turns each hit into `evidence`: its odds of being real, a serve, over the net and in (`cues`), with the
strokes that were `missed` and without the replays (`views`). Only that step reads the ball and the poses, so a
correction needs the others alone. `courses` weighs each run of consecutive strokes as a fault, a let or a rally, and
`lattice` joins runs into points. `search` is a hidden Markov model over the `score`, the `order` of serves and the
`pauses`. `drills` finds serving practice, and `decoding` keeps the likeliest kind of play. `people`, `rallies`,
`statistics` and `tables` make the tables' rows.
"""
