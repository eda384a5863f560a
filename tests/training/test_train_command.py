"""`rallyflow train`. The ball's training is run in tests/ball."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from rallyflow.cli import main
from rallyflow.cli.train import NETWORKS
from rallyflow.training.events.network import CHECKPOINT

FLAGS = {
    "ball": "--labelled --unlabelled --from-scratch --steps --threads --seed",
    "events": "--labelled --start --rate --steps --seed --export-only",
    "lifter": "--checkpoint --data --start --rate --steps --seed",
    "people": "--labels --figures --steps --seed",
    "spotter": "--trunk-steps --head-steps",
    "strokes": "--seed",
}


@pytest.mark.parametrize("network", NETWORKS)
def test_each_network_lists_its_own_flags(network, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["train", network, "--help"])
    shown = capsys.readouterr().out
    assert shown.startswith(f"usage: rallyflow train {network} ")
    assert set(FLAGS[network].split()) <= set(shown.split())


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [([], "required: NETWORK\n"), (["bal"], "invalid choice"), (["events", ".", "--steps", "0"], "1 or")],
)
def test_a_faulty_command_line_is_refused(arguments, fault, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", *arguments])
    assert fault in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        "ball no/w.npz --labelled a b",
        "lifter no/w.onnx",
        "lifter w.onnx --checkpoint .",
        "people no/w a",
        "strokes a no/w",
    ],
)
def test_weights_that_could_not_be_written_are_refused_before_training(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="cannot be written"):
        main(["train", *arguments.split()])


@pytest.mark.parametrize("network", ["events", "lifter"])
def test_a_missing_exporter_is_named_before_training(network, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(SystemExit, match="pip install onnxscript"):
        main(["train", network, str(tmp_path / "weights"), "--steps", "1"])
    assert not list(tmp_path.iterdir())


def test_the_event_network_is_trained_further_and_exported(tmp_path):
    start = shutil.copy(CHECKPOINT, tmp_path / "start.npz")
    arguments = ["train", "events", tmp_path / "new", "--start", start, "--steps", "1"]
    subprocess.run([sys.executable, "-m", "rallyflow.cli", *arguments], check=True)  # It changes torch's arithmetic.
    before, after = np.load(start), np.load(tmp_path / "new/events.npz")
    assert 0 < max(np.abs(after[name] - before[name]).max() for name in before) < 0.01
    assert (tmp_path / "new/events.onnx").stat().st_size


def test_ctrl_c_ends_a_command_with_one_word(monkeypatch, capsys):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("rallyflow.training.strokes.command.run", interrupt)
    with pytest.raises(SystemExit, match="130"):
        main(["train", "strokes", "motion.npz", "swings.npz"])
    assert capsys.readouterr().err == "Stopped.\n"


def test_no_other_command_waits_for_torch():
    check = "import sys, rallyflow.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
