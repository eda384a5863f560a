"""The export that makes the ball network's packaged graph."""

import numpy as np

from rallyflow.ball.network import BallNetwork, read_weights
from rallyflow.ball.proposals import PATCH
from rallyflow.training.ball.network import export_graph


def test_a_new_export_takes_a_weights_file_and_predicts_as_the_packaged_graph_does(tmp_path, monkeypatch):
    batch = np.random.default_rng(0).integers(256, size=(3, 3, PATCH, PATCH, 3), dtype=np.uint8), np.array([1, 2, 4])
    packaged = BallNetwork(read_weights())(*batch)
    export_graph(graph := tmp_path / "detector.onnx")
    monkeypatch.setattr("rallyflow.ball.network.GRAPH", graph)
    for exported, expected in zip(BallNetwork(read_weights())(*batch), packaged, strict=True):
        np.testing.assert_allclose(exported, expected, atol=1e-4)
