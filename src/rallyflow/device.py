"""Where the networks that use torch run."""

from typing import TYPE_CHECKING, Literal

from rallyflow.errors import InputError

if TYPE_CHECKING:
    import torch

Device = Literal["auto", "cpu", "cuda", "mps"]


def torch_device(name: Device = "auto") -> "torch.device":
    """The named device. `auto` is CUDA where there is one and otherwise the CPU; never MPS, which is untried."""
    import torch

    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not getattr(torch, name).is_available():
        raise InputError(
            f"device is '{name}', but torch {torch.__version__} finds none on this machine. "
            "Set device to auto, or install a build of torch for it."
        )
    return torch.device(name)
