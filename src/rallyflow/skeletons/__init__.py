"""The names of joints, and their order in each pose model and data set."""
