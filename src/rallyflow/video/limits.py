"""The largest input that is accepted. A three-hour match in 4K at 120 fps lies well within."""

MAX_SIDE = 8192
"""Pixels."""
MIN_SIDE = 64
MAX_HOURS = 12
MIN_FPS = 1
MAX_FPS = 1000
MAX_FRAMES = 6_000_000
