"""The interface through which the paper's search has its candidates rolled out, and its simulator on the CPU."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from rallyflow.device import Device
from rallyflow.errors import InputError
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulator_choice import is_warp_installed
from rallyflow.physics.window_problem import Rollouts, Window

OR_ON_THE_CPU = "or set physics.simulator to mujoco, which makes all the simulations anew on the CPU."
"""The second cure in an error that says why MuJoCo Warp cannot run."""


class Simulator(Protocol):
    """A simulator that rolls out the candidates of several windows together, each from its window's first state."""

    def roll_out(self, coefficients: np.ndarray) -> list[Rollouts]:
        """Each window's rollouts, for (windows, candidates, knots, searched) spline coefficients of the offsets."""


SimulatorFactory = Callable[[Sequence[Window], Sequence[np.ndarray]], Simulator]
"""A function that makes a simulator, from windows whose bodies have the same joints and their (steps, knots) bases."""


def simulator_factory(settings: PhysicsSettings, threads: int, device: Device) -> SimulatorFactory:
    """A function that makes the simulator that the settings name. An `auto` that is still undecided is MuJoCo."""
    if settings.simulator != "warp":
        return partial(MujocoSimulator, threads=threads)
    if not is_warp_installed():
        raise InputError(f"MuJoCo Warp is not installed. Install rallyflow's extra warp, {OR_ON_THE_CPU}")
    from rallyflow.physics.warp_simulator import WarpSimulator

    return partial(WarpSimulator, device=device)


class MujocoSimulator:
    """The simulator that rolls out candidates by MuJoCo on the CPU's threads, one window after the other."""

    def __init__(self, windows: Sequence[Window], bases: Sequence[np.ndarray], threads: int) -> None:
        self._windows, self._bases = windows, bases
        self._pool = Rollout(nthread=threads if threads > 1 else 0)
        self._data = [mujoco.MjData(windows[0].humanoid.model) for _ in range(threads)]

    def roll_out(self, coefficients: np.ndarray) -> list[Rollouts]:
        return list(map(self._roll_out, self._windows, self._bases, coefficients))

    def _roll_out(self, window: Window, basis: np.ndarray, coefficients: np.ndarray) -> Rollouts:
        controls = window.controls(basis @ coefficients)
        steps = self._pool.rollout(window.humanoid.model, self._data, window.state, controls, chunk_size=1)
        return window.sampled(window.state, *steps)
