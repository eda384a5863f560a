"""Train the ball detector's network, from labelled clips and from videos without labels."""
