"""The spotter's backbone: the image network, from timm."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import nn

from rallyflow.errors import InputError

CHANNELS = 4
"""The number of the spotter's input channels: red, green, blue and motion."""


def slim_backbone() -> Any:
    """A ResNet of two blocks on 4x4 patches, small enough to train on one core at a size that shows the ball."""
    shape = {"layers": (1, 1, 1, 1), "channels": (16, 32, 48, 48), "stem_type": "deep", "stem_width": 8}
    network = import_timm().create_model("resnet18", features_only=True, out_indices=(1, 2, 3), **shape)
    network.conv1 = nn.Conv2d(CHANNELS, 16, kernel_size=4, stride=4, bias=False)
    network.maxpool, network.layer1 = nn.Identity(), nn.Identity()
    return network


def named_backbone(name: str, download: bool) -> Any:
    """The spotter's image backbone for a timm model's name, which gives the feature maps of its last four stages."""
    timm, cure = import_timm(), "Name a ResNet, RegNet or ConvNeXt, such as resnet18.a1_in1k."
    if not timm.is_model(name):
        raise InputError(f"spotter.backbone: timm has no model '{name}'. {cure}")
    try:
        network = timm.create_model(name, download, features_only=True, out_indices=(-4, -3, -2, -1), in_chans=CHANNELS)
    except OSError as error:
        raise InputError(f"spotter.backbone: '{name}' could not be downloaded. Check the network.") from error
    except (RuntimeError, IndexError) as error:
        raise InputError(f"spotter.backbone: '{name}' cannot be used ({error}). {cure}") from error
    if not isinstance(network, timm.models.FeatureListNet) or network.output_fmt != "NCHW":
        raise InputError(f"spotter.backbone: '{name}' is not a chain of convolutional stages. {cure}")
    return network


def import_timm() -> ModuleType:
    """Import timm, also where torchvision's compiled operators do not load.

    PyPI's torchvision is built for CUDA, so beside a CPU build of torch its import stops where it describes two of
    them. No backbone calls those: declaring them is enough.
    """
    try:
        return import_module("timm")
    except RuntimeError as error:
        if "torchvision::nms" not in str(error):
            raise
    for operator in ("nms", "qnms"):
        torch.library.define(f"torchvision::{operator}", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
    for half_imported in [name for name in sys.modules if name.partition(".")[0] in ("timm", "torchvision")]:
        del sys.modules[half_imported]
    return import_module("timm")
