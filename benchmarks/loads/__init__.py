"""The laboratory's measures: loads against force plates, OpenSim and motion capture, and joint centres."""
