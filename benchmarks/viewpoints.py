"""The cameras through which simulated shots and replayed matches are seen."""

from rallyflow.geometry.camera import Camera

SIZE = (1920, 1080)
"""The width and the height of the cameras' pictures, in pixels."""
CAMERAS = {
    "11 m": Camera.looking_at((0, -32, 11), (0, -2, 0), 1.25, *SIZE),
    "3 m": Camera.looking_at((0.4, -19, 3), (0, -3, 0.5), 0.55, *SIZE),
    "1.6 m": Camera.looking_at((-0.3, -18.3, 1.6), (0, -3, 0.9), 0.52, *SIZE),
}
"""A broadcast's camera, one on the fence and one in the hand, by their height."""
