"""Write a video of chosen tennis points and rallies, with sound, the score on the picture, and a chapter for each."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import noto_cjk_sans_jp_bold
import numpy as np

from rallyflow.errors import warn
from rallyflow.report.canvas import Canvas, to_planes
from rallyflow.report.cutting import Cut, Quality, shrunk
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.report.plays import Play
from rallyflow.report.scoreboard import Board
from rallyflow.video.limits import MAX_SIDE
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import Chapter

WHOLE_SIZE = Quality(MAX_SIDE, {"crf": "20"})
"""The quality of highlights.mp4: the clip's own size, and a rate factor at which the ball survives."""
TO_SEND = Quality(1280, {"crf": "23"})
"""The size and encoding quality of a short video of chosen points, to be sent to a phone."""
ROW_SHARE = 0.05
"""The height of a row of the scoreboard on a video, as a share of the picture's shorter side."""
LONGEST_NAME = 24
NAVY, WHITE, BALL = (18, 34, 54), (255, 255, 255), (223, 240, 90)
TEAM_COLOURS = ((64, 150, 240), (240, 130, 60))


def write_plays(
    video: Video,
    timeline: Timeline,
    plays: Sequence[Play],
    teams: Sequence[str],
    path: Path,
    quality: Quality,
    threads: int = 1,
) -> None:
    """Write a video of tennis points and rallies, given in order of time, with the dead time cut out."""
    if not plays:
        warn("No rally was found, so highlights.mp4 is a single frame.")
    cut = Cut(video, timeline, choose_excerpts(timeline, plays))
    starts, (_, size) = [play.stretches[0][0] for play in plays], shrunk(video, quality.long_side)
    row = 2 * max(round(ROW_SHARE * min(size) / 2), 6)

    @lru_cache(maxsize=1)
    def painted(board: Board, remark: str) -> list[np.ndarray]:
        return to_planes(paint_board(teams, board, remark, row))

    def draw(canvas: Canvas, frame: int, _: float) -> None:
        time = timeline.time[frame - timeline.first_frame]
        play = plays[max(bisect_right(starts, time) - 1, 0)] if plays else None
        if play and (standing := play.standing):
            state = (standing.after, "") if time > play.end else (standing.before, ", ".join(standing.stakes))
            canvas.paste(painted(*state), 2 * (row // 3), 2 * (row // 3))

    edges = [cut.shown_at(time) for time in (*starts, np.inf)]
    chapters = [Chapter(start, end, _title(play)) for play, start, end in zip(plays, edges, edges[1:], strict=False)]
    cut.write(path, quality, threads, draw, [chapter for chapter in chapters if chapter.start < chapter.end])


def paint_board(teams: Sequence[str], board: Board, remark: str, row: int) -> np.ndarray:
    """Draw a tennis scoreboard as a (height, width, 3) RGB image with even sides, `row` pixels high for each team."""
    font, size, cell = cv2.FontFace(_font_file()), round(0.56 * row), 2 * round(0.6 * row)
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in teams]

    def width_of(text: str) -> int:
        return cv2.getTextSize((0, 0), text, (0, 0), font, size)[2]

    def write(text: str, x: int, y: float, colour: tuple[int, int, int]) -> None:
        cv2.putText(image, text, (x, round(y * row + 0.36 * size)), colour, font, size)

    first = 2 * (max(map(width_of, names)) // 2) + 2 * (3 * row // 4)
    stop = first + cell * len(board.columns)
    image = np.full((2 * row, stop + (2 * (width_of(remark) // 2) + row if remark else 0), 3), NAVY, np.uint8)
    if board.points:
        image[:, stop - cell : stop] = WHITE
    for team, name in enumerate(names):
        image[team * row : (team + 1) * row, : row // 6] = TEAM_COLOURS[team]
        write(name, row // 2, team + 0.5, WHITE)
        if team == board.server:
            cv2.circle(image, (first - row // 3, team * row + row // 2), row // 7, BALL, cv2.FILLED, cv2.LINE_AA)
        for index, column in enumerate(board.columns):
            text, colour = str(column[team]), NAVY if column is board.points else WHITE
            write(text, first + index * cell + (cell - width_of(text)) // 2, team + 0.5, colour)
    write(remark, stop + row // 2, 1, BALL)
    return image


@cache
def _font_file() -> str:
    """The path of the scoreboard's font, DejaVu Sans. OpenCV takes Chinese, Japanese and Korean from Noto Sans CJK."""
    import matplotlib

    cv2.FontFace.setBuiltinFont("uni", str(noto_cjk_sans_jp_bold.FONT_PATH))
    return str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans-Bold.ttf"))


def _title(play: Play) -> str:
    """The title of a point's or rally's chapter in a video, such as `Point 31, at 3-2 30-15. Ana: ace`."""
    score = " ".join(f"{one}-{other}" for one, other in play.standing.before.columns) if play.standing else ""
    return f"{play.name}{f', at {score}' if score else ''}. {play.summary}"
