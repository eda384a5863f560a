"""The court's measures and the ball's aerodynamics, in metres and seconds.

Court coordinates start at the middle of the net: x runs to the near player's right, y to the far baseline, z up. A
line is measured to its outer edge.
"""

HALF_LENGTH = 11.885
HALF_WIDTH = {"singles": 4.115, "doubles": 5.485}
SERVICE_LINE = 6.40
NET_POST = HALF_WIDTH["doubles"] + 0.914
NET_HEIGHT = 0.95
"""A mean: the net sags from 1.07 at the posts to 0.914 in the middle."""
DOUBLES_CORNERS = tuple((x * HALF_WIDTH["doubles"], y * HALF_LENGTH) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
"""Near left, near right, far right, far left."""

GRAVITY = 9.81
BALL_RADIUS = 0.033
DRAG_PER_METRE = 0.02
"""Air slows a tennis ball by this share of its speed in each metre."""
