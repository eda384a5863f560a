"""The device for the spotter, training and MuJoCo Warp. The other networks are too small to gain from a GPU."""

import shutil
from typing import TYPE_CHECKING, Literal

from rallyflow.errors import InputError

if TYPE_CHECKING:
    import torch

Device = Literal["auto", "cpu", "cuda", "mps"]


def torch_device(name: Device = "auto") -> "torch.device":
    """The torch device for a value of the setting `device`.

    `auto` is CUDA where a test convolution works on it, and else the CPU; never the untried MPS.
    """
    import torch

    fault = None if name == "cpu" else _trial_fault("cuda" if name == "auto" else name)
    if name == "auto":
        return torch.device("cpu" if fault else "cuda")
    if fault:
        raise InputError(
            f"device is '{name}', but torch {torch.__version__} {fault}. "
            "Set device to auto, or install a build of torch for it."
        )
    return torch.device(name)


def gpus_wanted(name: Device) -> int:
    """The number of GPUs that a rule asks for, if it can use one. `auto` is 1 where NVIDIA's driver is found."""
    return int(name == "cuda" or (name == "auto" and shutil.which("nvidia-smi") is not None))


def _trial_fault(name: str) -> str | None:
    """Why a test convolution fails on a device, or None. torch also lists a card that is full, or too old for it."""
    import torch

    if not getattr(torch, name).is_available():
        return "finds none on this machine"
    try:
        ones = torch.ones(1, 1, 2, 2, device=name)
        torch.conv2d(ones, ones).item()
    except RuntimeError as error:
        return f"cannot compute on it ({str(error).splitlines()[0]})"
    return None
