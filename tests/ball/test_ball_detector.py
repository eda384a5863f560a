import cv2
import numpy as np
import pytest
import torch

from rallyflow.ball import detect
from rallyflow.ball.detect import detect_ball
from rallyflow.ball.files import read_ball_labels, write_track
from rallyflow.ball.network import PACKAGED_WEIGHTS, read_weights
from rallyflow.ball.proposals import propose
from rallyflow.ball.scoring import score_track
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.track import BallLabels, BallTrack
from rallyflow.ball.tracking import track_ball
from rallyflow.cli import main
from rallyflow.errors import InputError
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.training.ball.examples import TARGET, Examples, augment
from rallyflow.training.ball.network import BallNet, runnable
from rallyflow.training.ball.synthetic_balls import MOSAIC_PATCHES, paint_balls
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video


def follow(video, **settings):
    return track_ball(detect_ball(video, DetectionSettings(**settings))[1], TrackingSettings())


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """The video of a stroke and its bounce, and the true track."""
    folder, film = tmp_path_factory.mktemp("film"), Film(simulate_rally(0, shots=4), broadcast_camera())
    start, time = film.rally.contacts[2].time - 0.3, np.arange(25) / 25
    write_video(folder / "rally.mp4", film.frames(25, start, start + 1), 25)
    xy = film.camera.project(film.rally.ball(start + time))
    write_track(BallTrack(time, xy, np.ones(25, bool), 25, 1280, 720), folder / "labels.csv")
    return folder / "rally.mp4", folder / "labels.csv"


def test_a_simulated_rally_with_players_is_tracked(filmed):
    assert score_track(follow(open_video(filmed[0])), read_ball_labels(filmed[1]))[0]["f1"] > 0.9


def test_dead_time_is_only_glanced_at_and_the_rally_after_it_is_whole(filmed, tmp_path, monkeypatch):
    """The pause is a still of the court in which a dark square wanders."""
    rally = [frame.rgb() for frame in open_video(filmed[0]).frames()]
    still = np.median(rally[::4], axis=0).astype(np.uint8)
    pause = [cv2.rectangle(still.copy(), (100 + 3 * n, 400, 30, 90), (30, 30, 40), -1) for n in range(100)]
    write_video(tmp_path / "late.mp4", ((n / 25, image) for n, image in enumerate(pause + rally)), 25)
    looked_at = set()
    monkeypatch.setattr(detect, "propose", lambda *call: looked_at.add(call[0].current.frame.index) or propose(*call))
    track = follow(open_video(tmp_path / "late.mp4"))
    assert len(looked_at & set(range(52, 100))) < 24
    assert track.detected[104:].mean() > 0.9


def test_the_validation_game_is_tracked(data):
    folder = data / "tracknet" / "video" / "game9_Clip2"
    near, far = score_track(follow(open_video(folder / "video.mp4")), read_ball_labels(folder / "Label.csv"))
    assert near["f1"] >= 0.92
    assert far["f1"] >= 0.97


@pytest.mark.parametrize("fault", ["missing", "truncated", "web page", "another network", "not numbers"])
def test_bad_weights_are_refused_with_the_cure(tmp_path, fault):
    path = tmp_path / "mine.npz"
    if fault == "truncated":
        path.write_bytes(PACKAGED_WEIGHTS.read_bytes()[:50_000])
    elif fault == "web page":
        path.write_text("<!DOCTYPE html><html>Sign in</html>")
    elif fault == "another network":
        np.savez(path, weight=np.zeros(3))
    elif fault == "not numbers":
        with np.load(PACKAGED_WEIGHTS) as weights:
            np.savez(path, **dict(weights) | {"label_offset": np.full(2, np.nan)})
    with pytest.raises(InputError, match=r"mine\.npz: .*rallyflow train ball"):
        read_weights(path)


def test_the_packaged_graph_runs_any_weights_as_torch_does():
    torch.manual_seed(0)
    patches, reduction = torch.randint(256, (6, 3, 32, 32, 3), dtype=torch.uint8), torch.tensor([1, 2, 4] * 2)
    network = BallNet()
    torch.nn.init.normal_(network.reductions)
    network(patches, reduction)  # This gives the batch norms statistics of their own.
    with torch.inference_mode():
        defined = network.eval()(patches, reduction)
    for run, expected in zip(runnable(network)(patches.numpy(), reduction.numpy()), defined, strict=True):
        np.testing.assert_allclose(run, expected, atol=1e-4)


def test_a_painted_ball_is_where_its_target_says_however_it_is_augmented():
    rng, targets = np.random.default_rng(0), np.zeros(MOSAIC_PATCHES, TARGET)
    targets["reduction"] = 1
    backgrounds = Examples(np.full((MOSAIC_PATCHES, 3, 32, 32, 3), 60, np.uint8), targets)
    painted = paint_balls(backgrounds, np.array([[[-20, 0], [20, 0]]]), rng)
    painted = painted[(painted.targets["is_ball"] == 1) & (np.linalg.norm(painted.targets["streak"], axis=1) < 4)]
    grid = np.arange(2, 30) - 15.5
    for _ in range(12):
        changed = augment(painted, rng)
        image = changed.patches[:, 0, 2:-2, 2:-2].sum(axis=3)  # Blurring lets a neighbour into the outer rows.
        change = (image - np.median(image, axis=(1, 2), keepdims=True)) ** 2
        middle = np.tensordot(change, np.dstack(np.meshgrid(grid, grid))) / (change.sum(axis=(1, 2))[:, None] + 1e-9)
        assert np.median(np.linalg.norm(middle - changed.targets["position"], axis=1)) < 0.7


def test_training_on_a_users_clip_learns_where_that_user_clicks(filmed, tmp_path):
    video, truth = filmed[0], read_ball_labels(filmed[1])
    clicks = BallLabels(truth.frames, truth.xy - 1.5)
    rows = "".join(f"{frame},{x},{y}\n" for frame, (x, y) in zip(clicks.frames, clicks.xy, strict=True))
    (tmp_path / "clicks.csv").write_text("frame,x,y\n" + rows)
    main(
        [
            "train",
            "ball",
            str(tmp_path / "mine.npz"),
            "--labelled",
            str(video),
            str(tmp_path / "clicks.csv"),
            "--steps",
            "1",
        ]
    )
    track = follow(open_video(video), weights=str(tmp_path / "mine.npz"))
    assert np.nanmedian(track.xy - clicks.xy, axis=0) == pytest.approx([0, 0], abs=1)
    assert track.coverage > 0.8


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("0,5,5\n9,6,6\n", "frames in a row"), ("".join(f"{frame},1900,5\n" for frame in range(9)), "Check the pair")],
)
def test_labels_that_cannot_be_the_videos_stop_training_at_once(filmed, tmp_path, rows, cause):
    (tmp_path / "clicks.csv").write_text("frame,x,y\n" + rows)
    with pytest.raises(SystemExit, match=cause):
        main(["train", "ball", str(tmp_path / "mine.npz"), "--labelled", str(filmed[0]), str(tmp_path / "clicks.csv")])
