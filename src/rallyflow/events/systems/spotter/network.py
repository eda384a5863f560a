"""The event spotter's network, which finds bounces and hits in video frames, and its checkpoint files."""

import pickle
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from torch import nn

from rallyflow.errors import InputError
from rallyflow.events.systems.spotter import Design, Head
from rallyflow.events.systems.spotter.backbone import named_backbone, slim_backbone
from rallyflow.events.systems.spotter.frame_encoder import FrameEncoder
from rallyflow.events.systems.spotter.heads import HEADS

FORMAT = "rallyflow spotter 1"
"""The format name stored in a spotter's checkpoint, to tell it from another network's."""
INCLUDED: dict[Head, str] = {"gru": "gru.pt", "encoder_decoder": "encoder_decoder.pt"}
WEIGHTS_FOLDER = Path(__file__).parent / "weights"


class Spotter(nn.Module):
    def __init__(self, design: Design, download: bool = False) -> None:
        """Build an untrained event spotter. With `download`, a named backbone gets its pretrained weights."""
        super().__init__()
        self.design = design
        if design.backbone:  # Checkpoints store the frame encoder under the name `trunk`.
            self.trunk = FrameEncoder(named_backbone(design.backbone, download), gate_bias=0)
        else:
            self.trunk = FrameEncoder(slim_backbone(), gate_bias=1)
        self.head = HEADS[design.head](self.trunk.feature_count)
        self.eval()


def included_spotter(design: Design) -> Spotter:
    """The packaged event spotter: the slim backbone and a head, trained on generated rallies."""
    spotter = load_spotter(WEIGHTS_FOLDER / INCLUDED[design.head])
    spotter.design = design
    return spotter


def save_spotter(spotter: Spotter, path: Path) -> None:
    weights = {name: tensor.cpu() for name, tensor in spotter.state_dict().items()}
    torch.save({"format": FORMAT, "design": spotter.design.model_dump(), "weights": weights}, path)


def load_spotter(path: Path) -> Spotter:
    """Load an event spotter's checkpoint on the CPU. Only tensors and plain values are read, so it cannot run code."""
    cure = "Name a copy of results/spotter/spotter.pt from an earlier training."
    try:
        saved: Any = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, LookupError, RuntimeError, ValueError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: is truncated, or is not a checkpoint of weights alone. {cure}") from error
    mismatch = InputError(f"{path}: holds the weights of another network than this spotter. {cure}")
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise mismatch
    try:
        spotter = Spotter(Design.model_validate(saved["design"]))
        spotter.load_state_dict(saved["weights"])
    except (KeyError, RuntimeError, ValidationError) as error:
        raise mismatch from error
    return spotter
