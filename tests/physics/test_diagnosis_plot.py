import av
import cv2
import numpy as np

from rallyflow.motion.reading import read_motion
from rallyflow.physics.animation import BLUE, RED, animate
from rallyflow.physics.diagnosis_plot import draw_diagnosis
from rallyflow.physics.metrics import measure
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation


def pixels_of(colour, image):
    return (np.abs(image.astype(int) - colour).max(axis=2) < 30).sum()


def test_the_plot_marks_a_failure_only_where_there_is_one(stood, toppled, tmp_path):
    reds = []
    for run in (stood, toppled):
        draw_diagnosis(*run, PhysicsSettings(), tmp_path / "plot.png")
        reds.append(pixels_of(RED, cv2.imread(tmp_path / "plot.png", cv2.IMREAD_COLOR_RGB)[:, :600]))
    assert reds[0] == 0
    assert reds[1] > 300


def test_the_animation_has_every_frame_and_the_body_turns_red_as_it_falls(toppled, tmp_path):
    animate(*toppled, tmp_path / "motion.mp4")
    with av.open(tmp_path / "motion.mp4") as video:
        images = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(images) == 100
    assert pixels_of(BLUE, images[0]) > 500 > pixels_of(RED, images[0])
    assert pixels_of(RED, images[-1]) > 500 > pixels_of(BLUE, images[-1])


def test_a_saved_simulation_scores_the_same_and_is_a_motion_file(walked, walk, tmp_path):
    (reference, simulation), path = walked, tmp_path / "simulation.npz"
    simulation.save(path)
    assert measure(reference, Simulation.load(path), PhysicsSettings()) == measure(*walked, PhysicsSettings())
    np.testing.assert_allclose(read_motion(path).joint("pelvis"), walk.joint("pelvis"), atol=0.04)
