"""From frames to the track of the ball in play.

`detect` joins each frame with two neighbours (`triplets`), takes the small spots that moved (`proposals`), and has a
`network` score a patch around each (`candidates`). `attention` spares that work where the ball is followed, and in dead
time.

`tracking` drops resting balls (`in_play`), picks tracklets by a beam search in which each has a `kalman` filter
(`linking`, `glimpses`), finds their `turns`, and lets the velocity jump at those and nowhere else (`smoothing`).
"""
