"""Train the spotter's included weights, with no annotated event."""
