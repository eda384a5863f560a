from types import SimpleNamespace

import numpy as np
import pytest

from rallyflow.ball.files import write_track
from rallyflow.ball.track import BallTrack
from rallyflow.events.writing import write_events
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.motion import SHEET_VALUES, write_demo_motion
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.writer import write_video

FPS, SECONDS = 25, 4


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A short generated rally as video, true track and true events, and a motion. Their folder's name is awkward."""
    folder = tmp_path_factory.mktemp("sample") / 'Zoé\'s "best" $files'
    folder.mkdir()
    film = Film(simulate_rally(1, 4), broadcast_camera(640, 360))
    time = np.arange(FPS * SECONDS) / FPS
    xy, events = film.camera.project(film.rally.ball(time)), film.events(FPS, end=SECONDS)
    write_video(folder / "rally.mp4", film.frames(FPS, end=SECONDS), FPS)
    write_track(BallTrack(time, xy, np.isfinite(xy[:, 0]), FPS, 640, 360), folder / "track.csv")
    write_events(events, folder / "events.json")
    write_demo_motion(folder / "motion.npy", plausible=True)
    corners = film.camera.project(np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (5.485, 11.885, 0))
    return SimpleNamespace(
        video=folder / "rally.mp4",
        track=folder / "track.csv",
        annotations=folder / "events.json",
        events=events,
        court=" ".join(f"{x:.1f},{y:.1f}" for x, y in corners),
        motion={"path": folder / "motion.npy", **SHEET_VALUES, "end": 1.2},
        brief_search={"iterations": 1, "population": 4},
    )
