"""How the included weights are made, with no annotated event."""
