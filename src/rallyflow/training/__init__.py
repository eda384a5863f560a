"""The commands that make the packaged weights. Nothing that runs a study imports them."""
