"""From frames to the track of the ball in play."""
