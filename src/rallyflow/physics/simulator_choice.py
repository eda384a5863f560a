"""Which simulator a set of motions gets, and how many of them it takes at once."""

from importlib.util import find_spec

from rallyflow.device import Device, gpus_wanted
from rallyflow.physics.presets import preset_of
from rallyflow.physics.settings import PhysicsSettings

LEAST_WORLDS = 400
"""The fewest candidates in a generation for which a GPU is chosen. At 100, an H100 is slower than 16 cores."""
MOST_WORLDS = 12_800
"""The most candidates that a GPU simulates at once, which bounds the memory. More gain little speed."""


def choose_simulator(settings: PhysicsSettings, device: Device, motions: int) -> str:
    """The name of the simulator for a number of motions. `auto` is Warp under `paper`, if they gain from a GPU."""
    if settings.simulator != "auto":
        return settings.simulator
    gains = settings.preset == "paper" and motions * preset_of(settings).population >= LEAST_WORLDS
    has_gpu = gains and is_warp_installed() and gpus_wanted(device) and (device == "cuda" or _warp_finds_a_gpu())
    return "warp" if has_gpu else "mujoco"


def is_warp_installed() -> bool:
    return find_spec("mujoco_warp") is not None


def motions_in_step(settings: PhysicsSettings) -> int:
    """The most motions whose windows are searched together. On the CPU nothing is gained from more than one."""
    return MOST_WORLDS // preset_of(settings).population if settings.simulator == "warp" else 1


def _warp_finds_a_gpu() -> bool:
    """Whether Warp can use this machine's GPU. A card or a driver may be too old for it."""
    import warp

    warp.config.log_level = warp.LOG_ERROR
    return warp.is_cuda_available()
