"""What is found in the picture: the ball, the players and the court."""
