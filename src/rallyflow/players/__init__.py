"""The players of a video and their joints in every frame. `estimate.py` calls the steps in order."""
