"""What `rallyflow train` runs to make each network's weights. Nothing that runs a study imports it."""
