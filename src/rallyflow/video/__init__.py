"""Video files as streams of upright, timed frames."""
