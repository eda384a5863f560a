"""A tennis court's dimensions and the ball's aerodynamics, in metres and seconds.

Court coordinates start at the middle of the net: x runs to the near player's right, y to the far baseline, z up. A
line is measured to its outer edge.
"""

from typing import Literal

Lines = Literal["singles", "doubles"]

HALF_LENGTH = 11.885
HALF_WIDTH = {"singles": 4.115, "doubles": 5.485}
SERVICE_LINE = 6.40
NET_POST = HALF_WIDTH["doubles"] + 0.914
NET_HEIGHT = 0.95
"""The net's mean height in metres. `net_height` gives the height at each place."""
NET_HEIGHT_MIDDLE = 0.914
NET_HEIGHT_POST = 1.07
LINE_WIDTH = 0.05
"""The width of a court's line in metres. A baseline may be up to twice as wide."""
DOUBLES_CORNERS = tuple((x * HALF_WIDTH["doubles"], y * HALF_LENGTH) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
"""The (x, y) of the doubles court's corners in metres: near left, near right, far right, far left."""

GRAVITY = 9.81
BALL_RADIUS = 0.033
AIR_PER_METRE = 0.0362
"""The ball's aerodynamic constant per metre: air density times cross-section, over twice its mass. Multiplied by C_D or
C_L and the speed squared, it gives an acceleration."""
DRAG_COEFFICIENT = 0.52
"""The ball's drag coefficient C_D. Cameras measure 0.45 to 0.57 (Cross and Lindsey, 2014), and wind tunnels more."""
DRAG_PER_METRE = 0.02
"""The share of its speed that a ball loses to drag in each metre: AIR_PER_METRE times DRAG_COEFFICIENT, rounded."""


def net_height(x: float) -> float:
    """The net's height in metres at `x` metres from its middle, also for an array. The strap pulls it into a V."""
    return NET_HEIGHT_MIDDLE + (NET_HEIGHT_POST - NET_HEIGHT_MIDDLE) * abs(x) / NET_POST
