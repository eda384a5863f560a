"""Checkpoints of a motion's search: its finished windows on disk, so that a killed job resumes where it stopped."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np

from rallyflow import geometry
from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.physics.reference import Reference
from rallyflow.physics.window_problem import WindowResult


class Checkpoints:
    """A folder of a search's finished windows, named by a hash of its inputs and code so that no other takes them."""

    def __init__(self, folder: Path, reference: Reference, *settings: object) -> None:
        digest = hashlib.sha256(repr((settings, reference.fps, version("mujoco-core"), version("cma"))).encode())
        motion = (reference.qpos, reference.grounded, reference.extremities, reference.contacts, reference.supports)
        for values in (*motion, *vars(reference.body).values()):
            digest.update(np.asarray(values).tobytes())
        for package in (Path(__file__).parent, Path(geometry.__file__).parent):
            for module in sorted(package.glob("*.py")):
                digest.update(module.read_bytes())
        self._folder = folder
        self._name = digest.hexdigest()[:16]

    def load(self, window: int) -> WindowResult | None:
        """A window's stored result; None where it was not finished, or its file was damaged since."""
        try:
            arrays = read_arrays(self._path(window))
        except InputError:
            return None
        counts = int(arrays["steps"]), int(arrays["attempts"])
        return WindowResult(arrays["controls"], arrays["states"], arrays["warm_start"], *counts)

    def save(self, window: int, result: WindowResult) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._path(window).with_suffix(".partial.npz")
        np.savez(partial, **vars(result))
        partial.replace(self._path(window))

    def _path(self, window: int) -> Path:
        return self._folder / f"{self._name}.{window}.npz"
