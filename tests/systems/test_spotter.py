import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError
from rallyflow.evaluation.counts import count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.event import Events
from rallyflow.events.systems.spotter import Design, heads, spotting, training
from rallyflow.events.systems.spotter.dataset import TrainingClip, read_training_clip
from rallyflow.events.systems.spotter.frame_encoder import ENCODER_CONTEXT, FrameFeatures, GatedShift
from rallyflow.events.systems.spotter.heads import Predictions
from rallyflow.events.systems.spotter.network import FORMAT, Spotter, included_spotter, load_spotter, save_spotter
from rallyflow.events.systems.spotter.pictures import Framing, read_pictures, sampled_rows, with_motion
from rallyflow.events.systems.spotter.spotting import event_scores, overlapping_windows, peaks, spot
from rallyflow.events.systems.spotter.training import train
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import Video, open_video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import write_video

SMALL = Design(frame_size=96)
CUDNN_MAX_STEPS = 65_535


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


def timed(path):
    video = open_video(path)
    return video, measure_timeline(video)


@pytest.fixture(scope="module")
def training_clip(toy_rally):
    path, events = toy_rally(1, frames=300)
    return read_training_clip(*timed(path), events, SMALL)


def worst_f1(spotter, path, truth):
    matches = match_events(truth.events, spot(spotter, *timed(path), 0.5).events, truth.fps)
    return min(count(matches, label, MatchSettings().ignore_tags).f1 for label in "BH")


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


def test_from_random_weights_it_learns_to_spot_an_unseen_rally(toy_rally, training_clip):
    torch.manual_seed(0)
    spotter, unseen = Spotter(SMALL), toy_rally(2, frames=200)
    assert worst_f1(spotter, *unseen) < 0.4
    train(spotter, [training_clip], steps=100, learning_rate=3e-3, seed=0)
    assert worst_f1(spotter, *unseen) >= 0.8


def test_the_included_weights_spot_an_unseen_generated_rally(tmp_path):
    film = Film(simulate_rally(1234, shots=6), broadcast_camera(512, 288))
    end = 0.5 + max(contact.time for contact in film.rally.contacts if contact.tag is None)
    # Lossless, since an encoder's noise alone can flip one of the five hits.
    write_video(tmp_path / "rally.mp4", film.frames(25, 1.5, end), 25, quality=0)
    for head in ("gru", "encoder_decoder"):
        assert worst_f1(included_spotter(Design(head=head)), tmp_path / "rally.mp4", film.events(25, 1.5, end)) >= 0.8


def test_a_stopped_training_goes_on_to_the_same_weights(training_clip, tmp_path, monkeypatch):
    start = included_spotter(Design(frame_size=96, head="encoder_decoder"))
    whole, reseeded, stopped, resumed = (copy.deepcopy(start) for _ in range(4))
    train(whole, [training_clip], 4, 1e-3, seed=7)
    train(reseeded, [training_clip], 4, 1e-3, seed=8)
    drawn, window = [], TrainingClip.sample_window

    def fail_third(self, rng):
        drawn.append(rng)
        if len(drawn) == 3:
            raise KeyboardInterrupt
        return window(self, rng)

    monkeypatch.setattr(TrainingClip, "sample_window", fail_third)
    monkeypatch.setattr(training, "SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(stopped, [training_clip], 4, 1e-3, seed=7, resume=tmp_path / "state")
    train(resumed, [training_clip], 4, 1e-3, seed=7, resume=tmp_path / "state")

    assert len(drawn) == 5
    assert same_weights(resumed, whole)
    assert not same_weights(reseeded, whole)


def test_only_the_annotated_stretch_is_learnt_and_dead_balls_are_not(toy_rally):
    path, truth = toy_rally(1, frames=300)
    first, second = [event for event in truth.events if event.frame > 100][:2]
    training_clip = read_training_clip(*timed(path), Events(25, (first, replace(second, tag="dead"))), SMALL)
    assert len(training_clip) == pytest.approx(second.frame - first.frame + 101, abs=2)
    [row] = np.flatnonzero(training_clip.targets[:, 1] == 0)
    assert training_clip.targets[row, 0] == {"B": 1, "H": 2}[first.label]
    assert training_clip.ball_xy[row] == pytest.approx([first.x, first.y])


def test_a_mirrored_window_keeps_its_positions_on_the_ball(training_clip):
    for seed in range(6):
        pictures, _, ball_xy = training_clip.sample_window(np.random.default_rng(seed))
        for row in np.flatnonzero(np.isfinite(ball_xy[:, 0])):
            y, x = np.unravel_index(pictures[row, ..., 1].argmax(), pictures.shape[1:3])
            assert ball_xy[row] == pytest.approx([x, y], abs=2.5)


def test_padding_to_a_higher_rate_changes_no_picture(toy_rally, tmp_path):
    images = [frame.rgb() for frame in open_video(toy_rally(0, frames=20)[0]).frames()]
    write_video(tmp_path / "padded.mp4", ((i / 30, images[i * 5 // 6]) for i in range(24)), 30, quality=15)
    video, timeline = timed(tmp_path / "padded.mp4")
    frames = [picture.frame for picture in read_pictures(video, timeline, Framing.of(video, SMALL))]
    assert [frame * 5 // 6 for frame in frames] == list(range(20))


@pytest.mark.parametrize(
    ("fps", "first_frame", "copies", "frames"),
    [
        (30, 0, [2, 3], [0, 1, 4, 5, 6, 7]),
        (60, 0, [], [0, 2, 4, 6]),
        (50, 101, [], [102, 104, 106, 108]),
        (60, 0, [1, 3, 5, 7], [0, 2, 4, 6]),
        (60, 0, [2, 4, 6], [0, 2, 4, 6]),
        (60, 0, [3, 4], [0, 2, 6]),
    ],
    ids=["a stall", "60 fps", "a span at 50 fps", "doubled", "doubled from frame 1", "a stall at 60 fps"],
)
def test_which_frames_are_read(fps, first_frame, copies, frames):
    rows = np.arange(8)
    still = np.tile(np.eye(3), (8, 1, 1))
    timeline = Timeline(rows / fps, np.isin(rows, copies), rows < 0, still, fps, 128, 96, first_frame)
    assert timeline.frames[sampled_rows(timeline)].tolist() == frames


def test_a_still_video_has_no_event(tmp_path):
    write_video(tmp_path / "still.mp4", ((i / 25, np.full((96, 128, 3), 90, np.uint8)) for i in range(30)), 25)
    assert spot(included_spotter(SMALL), *timed(tmp_path / "still.mp4"), 0.5).events == ()


@pytest.mark.parametrize(("size", "scaled"), [((1920, 1080), (512, 288)), ((1080, 1920), (288, 512))])
def test_the_centre_crop_is_the_middle_square(size, scaled):
    video = Video(Path(), 25, *size, duration=1, parts=())
    assert Framing.of(video, Design()).to_picture(*size) == pytest.approx(scaled)
    assert Framing.of(video, Design(crop="centre")).to_picture(size[0] / 2, size[1] / 2) == pytest.approx((144, 144))


def test_motion_shows_a_ball_only_where_it_is_now():
    images = np.full((3, 4, 4, 3), 100, np.uint8)
    images[[0, 1, 2], 1, [0, 1, 2]] = 200
    assert np.argwhere(with_motion(images)[1, ..., 3] != 128).tolist() == [[1, 1]]


def test_a_shut_gate_changes_nothing_and_an_open_one_shifts_both_ways():
    maps = torch.arange(3.0).reshape(3, 1, 1, 1).expand(3, 4, 1, 1)
    assert torch.equal(GatedShift(4, gate_bias=0)(maps), maps)
    assert GatedShift(4, gate_bias=20)(maps)[1].flatten().tolist() == [0, 2, 1, 1]


@given(st.integers(0, 200))
def test_each_frame_is_one_window_s_own_with_all_its_context(length):
    owned = []
    for window, own in overlapping_windows(range(length)):
        owned += window[own]
        assert window[0] <= max(window[own][0] - ENCODER_CONTEXT, 0)
        assert window[-1] >= min(window[own][-1] + ENCODER_CONTEXT, length - 1)
    assert owned == list(range(length))


def test_reading_in_windows_gives_what_reading_at_once_does(toy_rally, monkeypatch):
    spotter, video = included_spotter(SMALL), timed(toy_rally(0)[0])
    windowed = spot(spotter, *video, 0.1)
    monkeypatch.setattr(spotting, "ENCODER_WINDOW", 1000)
    assert windowed.events
    assert spot(spotter, *video, 0.1) == windowed


@torch.inference_mode()
def test_past_cudnn_s_limit_the_gru_reads_in_windows_and_gives_what_it_gives_at_once(training_clip, monkeypatch):
    spotter, lengths = included_spotter(SMALL), []
    rally, _ = spotter.trunk(torch.from_numpy(training_clip.sample_window(np.random.default_rng(0)).images))
    rows = torch.arange(CUDNN_MAX_STEPS + 100) % len(rally.position)
    features = FrameFeatures(rally.appearance[None, rows], rally.position[None, rows])
    spotter.head.gru.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))

    windowed = spotter.head(features)

    assert max(lengths) <= CUDNN_MAX_STEPS
    monkeypatch.setattr(heads, "GRU_WINDOW", len(rows))
    torch.testing.assert_close(windowed.logits, spotter.head(features).logits, atol=1e-5, rtol=0)


def test_spotting_and_training_ask_for_the_named_device(toy_rally, training_clip, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="device is 'cuda'"):
        spot(included_spotter(SMALL), *timed(toy_rally(0, frames=6)[0]), 0.5, device="cuda")
    with pytest.raises(InputError, match="device is 'cuda'"):
        train(included_spotter(SMALL), [training_clip], 1, 1e-3, seed=0, device="cuda")


def test_displacement_moves_a_score_and_suppression_keeps_the_strongest():
    logits = torch.tensor([[9.0, 0, 0]] * 12)
    logits[1, 1], logits[6, 1], logits[11, 1] = 12, 11, 10
    displacement = torch.zeros(1, 12)
    displacement[0, 1] = 1.8
    assert peaks(event_scores(Predictions(logits[None], None))[:, 0], 0.5).tolist() == [1, 6, 11]
    assert peaks(event_scores(Predictions(logits[None], displacement))[:, 0], 0.5).tolist() == [3, 11]


@pytest.mark.parametrize("backbone", ["resnet18", "regnety_002", "convnext_atto"])
def test_a_named_backbone_survives_a_checkpoint_and_runs(backbone, toy_rally, tmp_path):
    spotter = Spotter(Design(backbone=backbone, frame_size=96, crop="centre"))
    save_spotter(spotter, tmp_path / "spotter.pt")
    loaded = load_spotter(tmp_path / "spotter.pt")
    assert loaded.design == spotter.design
    assert same_weights(loaded, spotter)
    assert spot(loaded, *timed(toy_rally(0, frames=6)[0]), 0.01).events


@pytest.mark.parametrize(("backbone", "message"), [("resnet19", "has no model"), ("test_vit", "Name a ResNet")])
def test_a_backbone_that_cannot_serve_is_refused(backbone, message):
    with pytest.raises(InputError, match=message):
        Spotter(Design(backbone=backbone))


@pytest.mark.parametrize("fault", ["empty", "truncated", "html", "pickled object", "another network", "other layers"])
def test_a_bad_checkpoint_is_named(fault, tmp_path):
    path = tmp_path / "spotter.pt"
    saved = {"pickled object": torch.nn.Linear(2, 2), "other layers": {"format": FORMAT, "design": {}, "weights": {}}}
    torch.save(saved.get(fault, {"weight": torch.zeros(99)}), path)
    content = {"empty": b"", "truncated": path.read_bytes()[:600], "html": b"<html>Not found</html>"}
    path.write_bytes(content.get(fault, path.read_bytes()))
    with pytest.raises(InputError, match=r"spotter\.pt: .*Name a copy"):
        load_spotter(path)
