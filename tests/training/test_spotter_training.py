import numpy as np
import torch

from rallyflow.events.systems.spotter.pictures import NO_MOTION
from rallyflow.training.spotter.command import trained_encoder, trained_spotters
from rallyflow.training.spotter.scenes import NO_BALL, SIDE, Background, make_scene

PLAIN = [np.full((120, 160, 3), 60, np.uint8)] * 14


def test_a_scene_moves_where_its_ball_is_said_to_be():
    rng, errors = np.random.default_rng(0), []
    for _ in range(10):
        images, ball_xy = make_scene(Background.of(PLAIN), rng)
        for motion, xy in zip(images[..., 3], ball_xy, strict=True):
            if xy[0] != NO_BALL and (abs(xy - SIDE / 2) < SIDE / 2 - 2).all() and motion.max() > NO_MOTION:
                errors.append(np.argwhere(motion == motion.max()).mean(axis=0)[::-1] + 0.5 - xy)
    assert len(errors) > 30
    assert np.median(np.abs(errors)) < 0.5


def test_a_short_training_gives_a_spotter_for_each_head():
    torch.set_num_threads(1)
    spotters = trained_spotters(trained_encoder([Background.of(PLAIN)], steps=15), steps=3)
    assert [spotter.design.head for spotter in spotters] == ["gru", "encoder_decoder"]
    assert all(weight.isfinite().all() for spotter in spotters for weight in spotter.parameters())
