"""Finished windows on disk, so that a search that was killed goes on where it stopped."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.physics.presets import Preset
from rallyflow.physics.reference import Reference
from rallyflow.physics.window import Stretch


class Checkpoints:
    """Their names hold a hash of all that decides a result, so those of another search are never taken."""

    def __init__(self, folder: Path, reference: Reference, preset: Preset, seed: int) -> None:
        digest = hashlib.sha256(repr((preset, seed, reference.fps, version("mujoco"), version("cma"))).encode())
        for array in (reference.qpos, reference.grounded, reference.contacts, *vars(reference.body).values()):
            digest.update(array.tobytes())
        for module in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(module.read_bytes())
        self._folder, self._name = folder, digest.hexdigest()[:16]

    def load(self, window: int) -> Stretch | None:
        """None where the window was not finished, or its file was damaged since."""
        try:
            arrays = read_arrays(self._path(window))
        except InputError:
            return None
        return Stretch(arrays["controls"], arrays["states"], arrays["ahead"], int(arrays["steps"]))

    def save(self, window: int, stretch: Stretch) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._path(window).with_suffix(".partial.npz")
        np.savez(partial, **vars(stretch))
        partial.replace(self._path(window))

    def _path(self, window: int) -> Path:
        return self._folder / f"{self._name}.{window}.npz"
