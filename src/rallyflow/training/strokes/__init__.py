"""Train the network that reads a stroke and its hand from a swing."""
