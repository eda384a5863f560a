"""The person detector on rendered people, and the pieces of its training."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.geometry.boxes import overlap
from rallyflow.geometry.camera import Camera
from rallyflow.inference import open_session
from rallyflow.players.detector import STRIDE, decode_boxes, detect_people, encode_box, search_size
from rallyflow.synthetic.athlete import Athlete
from rallyflow.synthetic.figure import Kit, paint_figure
from rallyflow.synthetic.scenery import paint_court
from rallyflow.training.people.command import CELLS, losses, targets, train
from rallyflow.training.people.cutouts import rendered_cutouts
from rallyflow.training.people.examples import Examples
from rallyflow.training.people.network import export_onnx
from rallyflow.training.people.pictures import Picture

CAMERA = Camera.looking_at((0.5, -19, 2.4), (0, 0, 0), 0.7, *search_size(1920, 1080))
COURT = paint_court(CAMERA)


@pytest.mark.parametrize("y", [15, 0.5, -8, -12, -14])
def test_one_person_of_any_size_gets_one_box(y):
    image = COURT.copy()
    paint_figure(image, Athlete(lambda times: np.tile([1.5, y], (len(times), 1))).joints(0), Kit(), CAMERA)
    rows, columns = np.nonzero((image != COURT).any(axis=2))
    boxes, scores = detect_people(image)
    [box] = boxes[scores > 0.5]
    assert overlap(box, np.array([columns.min(), rows.min(), columns.max(), rows.max()])) > 0.55


def test_an_empty_court_holds_nobody():
    assert not (detect_people(COURT)[1] > 0.5).any()


@pytest.mark.parametrize("size", [(256, 144), (3840, 2160), (1080, 1920), (4096, 64), (64, 4096)])
def test_a_picture_of_any_shape_is_searched_at_one_cost(size):
    width, height = search_size(*size)
    assert width * height == pytest.approx(960 * 540, rel=0.1)
    assert not len(detect_people(np.zeros((height, width, 3), np.uint8))[0])


@given(st.floats(0, 100), st.floats(0, 100), st.floats(2, 100), st.floats(2, 100))
def test_every_cell_decodes_a_box_as_it_was_encoded(left, top, width, height):
    box, cells = np.array([left, top, left + width, top + height]), CELLS.reshape(-1, 2)
    assert decode_boxes(encode_box(box, cells), cells) == pytest.approx(np.tile(box, (len(cells), 1)), abs=1e-6)


def test_training_learns_and_its_export_agrees_at_another_size(tmp_path):
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = Examples([[Picture(COURT, np.empty((0, 5)))]], [], list(rendered_cutouts(5, rng)), rng)
    batch = [examples.draw() for _ in range(32)]
    images, wanted = (
        torch.tensor(np.array([each.image for each in batch])),
        torch.tensor(np.array([*map(targets, batch)])),
    )
    networks = [train(examples, steps) for steps in (1, 30)]
    before, after = (sum(losses(network(images).permute(0, 2, 3, 1), wanted)).item() for network in networks)
    assert after < 0.8 * before

    export_onnx(networks[1], tmp_path / "people.onnx")
    picture = np.ascontiguousarray(COURT[None, :160, :320])
    [exported] = open_session(tmp_path / "people.onnx").run(None, {"pictures": picture})
    assert exported.shape[2:] == (160 // STRIDE, 320 // STRIDE)
    np.testing.assert_allclose(exported, networks[1](torch.tensor(picture)).detach(), atol=1e-3)
