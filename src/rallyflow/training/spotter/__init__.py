"""Train the event spotter's packaged weights, with no annotated event."""
