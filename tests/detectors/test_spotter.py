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
from rallyflow.events.systems.spotter import Design, spotting, training
from rallyflow.events.systems.spotter.heads import Verdicts
from rallyflow.events.systems.spotter.lessons import Lesson, read_lesson
from rallyflow.events.systems.spotter.network import Spotter, included_spotter, load_spotter, save_spotter
from rallyflow.events.systems.spotter.pictures import Framing, read_pictures, with_motion
from rallyflow.events.systems.spotter.spotting import chunks, event_scores, peaks, spot
from rallyflow.events.systems.spotter.training import train
from rallyflow.events.systems.spotter.trunk import CONTEXT, GatedShift
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.reader import Video, open_video
from rallyflow.video.writer import write_video

SMALL = Design(frame_size=96)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def lesson(toy_rally):
    path, events = toy_rally(1, frames=300)
    return read_lesson(open_video(path), events, SMALL)


def worst_f1(spotter, path, truth):
    matches = match_events(truth.events, spot(spotter, open_video(path), 0.5).events, truth.fps)
    return min(count(matches, label, MatchSettings().ignore_tags).f1 for label in "BH")


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


def test_from_random_weights_it_learns_to_spot_an_unseen_rally(toy_rally, lesson):
    torch.manual_seed(0)
    spotter, unseen = Spotter(SMALL), toy_rally(2, frames=200)
    assert worst_f1(spotter, *unseen) < 0.4
    train(spotter, [lesson], steps=100, learning_rate=3e-3, seed=0)
    assert worst_f1(spotter, *unseen) >= 0.8


def test_the_included_weights_spot_an_unseen_generated_rally(tmp_path):
    film = Film(simulate_rally(1234, shots=6), broadcast_camera(512, 288))
    end = 0.5 + max(contact.time for contact in film.rally.contacts if contact.tag is None)
    write_video(tmp_path / "rally.mp4", film.frames(25, 1.5, end), 25, quality=15)
    for head in ("gru", "encoder_decoder"):
        assert worst_f1(included_spotter(Design(head=head)), tmp_path / "rally.mp4", film.events(25, 1.5, end)) >= 0.8


def test_a_stopped_training_goes_on_to_the_same_weights(lesson, tmp_path, monkeypatch):
    start = included_spotter(Design(frame_size=96, head="encoder_decoder"))
    whole, reseeded, stopped, resumed = (copy.deepcopy(start) for _ in range(4))
    train(whole, [lesson], 4, 1e-3, seed=7)
    train(reseeded, [lesson], 4, 1e-3, seed=8)
    drawn, window = [], Lesson.window

    def fail_third(self, rng):
        drawn.append(rng)
        if len(drawn) == 3:
            raise KeyboardInterrupt
        return window(self, rng)

    monkeypatch.setattr(Lesson, "window", fail_third)
    monkeypatch.setattr(training, "SAVE_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        train(stopped, [lesson], 4, 1e-3, seed=7, resume=tmp_path / "state")
    train(resumed, [lesson], 4, 1e-3, seed=7, resume=tmp_path / "state")

    assert len(drawn) == 5
    assert same_weights(resumed, whole)
    assert not same_weights(reseeded, whole)
    assert not list(tmp_path.iterdir())


def test_only_the_annotated_stretch_is_taught_and_dead_balls_are_not(toy_rally):
    path, truth = toy_rally(1, frames=300)
    first, second = [event for event in truth.events if event.frame > 100][:2]
    lesson = read_lesson(open_video(path), Events(25, (first, replace(second, tag="dead"))), SMALL)
    assert len(lesson.images) == pytest.approx(second.frame - first.frame + 101, abs=2)
    [row] = np.flatnonzero(lesson.targets[:, 1] == 0)
    assert lesson.targets[row, 0] == {"B": 1, "H": 2}[first.label]
    assert lesson.places[row] == pytest.approx([first.x, first.y])


def test_a_mirrored_window_keeps_its_places_on_the_ball(lesson):
    for seed in range(6):
        pictures, _, places = lesson.window(np.random.default_rng(seed))
        for row in np.flatnonzero(np.isfinite(places[:, 0])):
            y, x = np.unravel_index(pictures[row, ..., 1].argmax(), pictures.shape[1:3])
            assert places[row] == pytest.approx([x, y], abs=2.5)


def test_padding_to_a_higher_rate_changes_no_picture(toy_rally, tmp_path):
    images = [frame.rgb() for frame in open_video(toy_rally(0, frames=20)[0]).frames()]
    write_video(tmp_path / "padded.mp4", ((i / 30, images[i * 5 // 6]) for i in range(24)), 30, quality=15)
    video = open_video(tmp_path / "padded.mp4")
    frames = [picture.frame for picture in read_pictures(video, Framing.of(video, 96, "whole"))]
    assert [frame * 5 // 6 for frame in frames] == list(range(20))


def test_a_still_video_has_no_event(tmp_path):
    write_video(tmp_path / "still.mp4", ((i / 25, np.full((96, 128, 3), 90, np.uint8)) for i in range(30)), 25)
    assert spot(included_spotter(SMALL), open_video(tmp_path / "still.mp4"), 0.5).events == ()


@pytest.mark.parametrize(("size", "scaled"), [((1920, 1080), (512, 288)), ((1080, 1920), (288, 512))])
def test_the_centre_crop_is_the_middle_square(size, scaled):
    video = Video(Path(), 25, *size, duration=1)
    assert Framing.of(video, 288, "whole").place(*size) == pytest.approx(scaled)
    assert Framing.of(video, 288, "centre").place(size[0] / 2, size[1] / 2) == pytest.approx((144, 144))


def test_motion_shows_a_ball_only_where_it_is_now():
    images = np.full((3, 4, 4, 3), 100, np.uint8)
    images[[0, 1, 2], 1, [0, 1, 2]] = 200
    assert np.argwhere(with_motion(images)[1, ..., 3] != 128).tolist() == [[1, 1]]


def test_a_shut_gate_changes_nothing_and_an_open_one_shifts_both_ways():
    maps = torch.arange(3.0).reshape(3, 1, 1, 1).expand(3, 4, 1, 1)
    assert torch.equal(GatedShift(4, opening=0)(maps), maps)
    assert GatedShift(4, opening=20)(maps)[1].flatten().tolist() == [0, 2, 1, 1]


@given(st.integers(0, 200))
def test_chunks_answer_for_each_frame_once_with_all_its_context(length):
    answered = []
    for chunk, own in chunks(range(length)):
        answered += chunk[own]
        assert chunk[0] <= max(chunk[own][0] - CONTEXT, 0)
        assert chunk[-1] >= min(chunk[own][-1] + CONTEXT, length - 1)
    assert answered == list(range(length))


def test_reading_in_chunks_gives_what_reading_at_once_does(toy_rally, monkeypatch):
    spotter, video = included_spotter(SMALL), open_video(toy_rally(0)[0])
    chunked = spot(spotter, video, 0.1)
    monkeypatch.setattr(spotting, "CHUNK", 1000)
    assert chunked.events
    assert spot(spotter, video, 0.1) == chunked


def test_displacement_moves_a_score_and_suppression_keeps_the_strongest():
    logits = torch.tensor([[9.0, 0, 0]] * 12)
    logits[1, 1], logits[6, 1], logits[11, 1] = 12, 11, 10
    displacement = torch.zeros(1, 12)
    displacement[0, 1] = 1.8
    assert peaks(event_scores(Verdicts(logits[None], None))[:, 0], 0.5).tolist() == [1, 6, 11]
    assert peaks(event_scores(Verdicts(logits[None], displacement))[:, 0], 0.5).tolist() == [3, 11]


@pytest.mark.parametrize("backbone", ["resnet18", "regnety_002", "convnext_atto"])
def test_a_named_backbone_survives_a_checkpoint_and_runs(backbone, toy_rally, tmp_path):
    spotter = Spotter(Design(backbone=backbone, frame_size=96, crop="centre"))
    save_spotter(spotter, tmp_path / "spotter.pt")
    loaded = load_spotter(tmp_path / "spotter.pt")
    assert loaded.design == spotter.design
    assert same_weights(loaded, spotter)
    assert spot(loaded, open_video(toy_rally(0, frames=6)[0]), 0.01).events


@pytest.mark.parametrize(("backbone", "message"), [("resnet19", "has no model"), ("test_vit", "Name a ResNet")])
def test_a_backbone_that_cannot_serve_is_refused(backbone, message):
    with pytest.raises(InputError, match=message):
        Spotter(Design(backbone=backbone))


@pytest.mark.parametrize("fault", ["empty", "truncated", "html", "pickled object", "another network"])
def test_a_bad_checkpoint_is_named(fault, tmp_path):
    path = tmp_path / "spotter.pt"
    torch.save(torch.nn.Linear(2, 2) if fault == "pickled object" else {"weight": torch.zeros(99)}, path)
    content = {"empty": b"", "truncated": path.read_bytes()[:600], "html": b"<html>Not found</html>"}
    path.write_bytes(content.get(fault, path.read_bytes()))
    with pytest.raises(InputError, match=r"spotter\.pt: .*Name a copy"):
        load_spotter(path)
