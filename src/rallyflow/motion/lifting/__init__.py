"""A 3D motion from one camera's 2D poses: a temporal lifting network, then a least-squares fit over all frames."""
