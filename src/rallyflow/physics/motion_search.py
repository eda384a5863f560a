"""The search of one motion, window after window. Each starts from the state in which the last left the body."""

from pathlib import Path

import numpy as np

from rallyflow.physics.body import DOF_NAMES
from rallyflow.physics.checkpoints import Checkpoints
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.presets import for_feet, for_pace, preset_of, windows
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation, find_loads, replay
from rallyflow.physics.window_problem import Solution, Window, WindowResult

HOPELESS_M = 0.12
"""Metres of error in the centre of mass after which a motion has failed, and its later windows are given up sooner."""


class MotionSearch:
    """The search of one motion: `window` is its next window, and `keep` takes the solution found for that."""

    def __init__(self, reference: Reference, settings: PhysicsSettings, seed: int, checkpoints: Path | None) -> None:
        preset = for_feet(for_pace(preset_of(settings), reference.pace_m_s), "left_toe" in reference.source_joints)
        self._reference, self._humanoid = reference, Humanoid(reference, preset)
        self.motors = reference.body.motors
        self._seed, self._simulator = seed, "warp" if settings.simulator == "warp" else "mujoco"
        self._store = checkpoints and Checkpoints(checkpoints, reference, preset, seed, self._simulator)
        self._spans, self._results = windows(len(reference), preset), list[WindowResult]()
        self._state, self._warm_start = self._humanoid.first_state(), np.zeros((1, len(DOF_NAMES)))
        self._has_fallen = self.has_strayed = False
        while self._store and self.windows_left and (result := self._store.load(len(self._results))):
            self._append(result)
        self._open_window()

    @property
    def windows_left(self) -> int:
        return len(self._spans) - len(self._results)

    @property
    def window_seed(self) -> tuple[int, int]:
        """The random seed of the next window's search."""
        return self._seed, len(self._results)

    def keep(self, solution: Solution) -> None:
        """Simulate the kept part of the current window under a solution, and go on to the next window."""
        self._finish_window(solution)
        self._open_window()

    def simulation(self) -> Simulation:
        """The whole motion's simulation, joined from its windows once all are finished."""
        humanoid, results = self._humanoid, self._results
        states = np.vstack([results[0].states[0], *(result.states[1:] for result in results)])
        controls = np.vstack([result.controls for result in results])
        frames = [len(result.controls) // humanoid.steps_per_frame for result in results]
        attempts = np.append(np.repeat([result.attempts for result in results], frames), results[-1].attempts)
        steps = sum(result.steps for result in results)
        return replay(self._reference, humanoid.model, states, controls, attempts, self._seed, steps, self._simulator)

    def _open_window(self) -> None:
        """Set up the next window to search. After a fall, which ends PSD, the rest are simulated with no search."""
        while self.windows_left:
            span = self._spans[len(self._results)]
            self.window = Window(self._humanoid, span.start, span.stop, self._state, self._warm_start)
            if not self._has_fallen:
                return
            self._finish_window(Solution(self._state, self.window.first_guess))

    def _finish_window(self, solution: Solution) -> None:
        span = self._spans[len(self._results)]
        result = self.window.keep(solution, span.keep - span.start, attempts=int(not self._has_fallen))
        if self._store:
            self._store.save(len(self._results), result)
        self._append(result)

    def _append(self, result: WindowResult) -> None:
        humanoid, frame = self._humanoid, self._spans[len(self._results)].keep
        self._results.append(result)
        self._state = result.states[-1]
        if humanoid.preset.accelerated:
            [loads] = find_loads(humanoid.model, result.states[-1:], result.controls[-1:])
            self._warm_start = result.warm_start
            self._has_fallen |= bool(loads.fallen(humanoid.supports[frame]))
            self.has_strayed |= humanoid.com_error_m(self._state, frame) > HOPELESS_M
