"""The limits on a video's size, length and rate. A three-hour match in 4K at 120 fps lies well within.

Readers of annotations need these too, and must start quickly, so this module imports nothing.
"""

MAX_SIDE = 8192
"""The longest side that a video may have, in pixels: 8K."""
MIN_SIDE = 64
"""The shortest side that a video may have, in pixels. A smaller picture is a thumbnail."""
MAX_HOURS = 12
"""The longest video that is accepted, in hours: longer than any match."""
MIN_FPS = 1
"""The lowest frame rate that is accepted. A lower one is a slide show, or comes from times that are not in seconds."""
MAX_FPS = 1000
"""The highest frame rate that is accepted: that of a phone's slowest motion."""
MAX_FRAMES = 6_000_000
"""The most frames that a clip may have: the longest video at 120 fps, with room to spare."""
