"""What needs torch and a GPU, and what does not."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

from rallyflow import device
from rallyflow.cli import main
from rallyflow.errors import InputError

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


def test_only_the_spotters_scripts_import_torch():
    scripts = [str(path) for path in SCRIPTS.glob("*.py") if path.stem not in ("fetch_backbone", "train_spotter")]
    check = "import runpy, sys, rallyflow.api; [*map(runpy.run_path, sys.argv[1:])]; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check, *scripts], check=True)


def test_training_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SystemExit, match=r"pip install '\.\[train\]'"):
        main(["train", "ball", "mine.npz"])


def test_a_gpu_that_is_listed_and_cannot_compute_is_not_taken(monkeypatch):
    def fail(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for it.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert device.torch_device("auto").type == "cpu"
    with pytest.raises(InputError, match=r"cannot compute on it \(CUDA error: no kernel image .* device\)\. Set"):
        device.torch_device("cuda")


@pytest.mark.parametrize(("name", "asking"), [("cuda", {"train_spotter", "detect_spotter"}), ("cpu", set())])
def test_only_the_spotters_jobs_ask_for_a_gpu(study, tmp_path, encode, name, asking):
    image = torch.zeros(64, 96, 3, dtype=torch.uint8).numpy()
    study.sheet("clips", {"clip": "a", "video": encode(tmp_path / "a.mp4", [(0, image), (0.04, image)])})
    study.config(device=name, events={"systems": ["rallyarb_plus", "spotter"]})
    jobs = study.run("--dry-run").output.split("rule ")
    assert {job.partition(":")[0] for job in jobs if "gpu=1" in job} == asking
