"""The largest input that is accepted. A three-hour match in 4K at 120 fps lies well within.

Readers of annotations need these too, and must start quickly, so this module imports nothing.
"""

MAX_SIDE = 8192
"""Pixels: 8K."""
MIN_SIDE = 64
"""Pixels. A smaller picture is a thumbnail."""
MAX_HOURS = 12
"""Longer than any match."""
MIN_FPS = 1
"""A lower rate is a slide show, or comes from times that are not in seconds."""
MAX_FPS = 1000
"""That of a phone's slowest motion."""
MAX_FRAMES = 6_000_000
"""The longest video at 120 fps, with room to spare."""
