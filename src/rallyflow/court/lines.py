"""The court's dimensions in metres, from the middle of the net to the outside of each line."""

HALF_LENGTH = 11.885
HALF_WIDTH = {"singles": 4.115, "doubles": 5.485}
SERVICE_LINE = 6.40
