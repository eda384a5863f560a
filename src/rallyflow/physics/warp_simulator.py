"""Rollouts by MuJoCo Warp, which simulates thousands of candidates at once on a GPU. It needs the extra `warp`."""

from collections.abc import Sequence

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp

from rallyflow.device import Device
from rallyflow.errors import InputError
from rallyflow.physics import warp_kernels as kernels
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.model import build_model
from rallyflow.physics.simulators import OR_ON_THE_CPU
from rallyflow.physics.window_problem import Rollouts, Window

BODY_FIELDS = (
    *("body_pos", "body_ipos", "body_iquat", "body_mass", "body_subtreemass", "body_inertia", "body_invweight0"),
    *("geom_pos", "geom_quat", "geom_size", "geom_aabb", "geom_rbound", "site_pos", "dof_invweight0"),
)
"""The fields of a MuJoCo model in which two bodies with the same joints can differ."""
UNSUPPORTED_FLAGS = mujoco.mjtDisableBit.mjDSBL_MIDPHASE | mujoco.mjtDisableBit.mjDSBL_AUTORESET
"""The flags of our MuJoCo model that Warp refuses, as it has neither a midphase nor resets of its own."""
CONTACTS_PER_SHAPE = 2.5
"""Floor contacts to allocate for each shape of the body: a capsule has up to 2, a sphere 1, and a foot's box 4."""
ROWS_PER_CONTACT = 4
"""The solver's constraint rows for one contact: the edges of its friction pyramid."""


class WarpSimulator:
    """The simulator that rolls out candidates by MuJoCo Warp, with a world for each candidate of each window."""

    def __init__(self, windows: Sequence[Window], bases: Sequence[np.ndarray], device: Device) -> None:
        humanoids, self._lengths = [window.humanoid for window in windows], list(map(len, bases))
        first = humanoids[0]
        self._device, self._every = _warp_device(device), first.steps_per_frame
        population, steps, nq = first.preset.population, max(self._lengths), first.model.nq
        worlds = population * len(windows)
        with wp.ScopedDevice(self._device):
            self._model, self._data = _put_bodies(humanoids, worlds)
            self._servos = wp.array(_servos(first.model), dtype=kernels.Servo)
            self._targets = _padded([window.targets for window in windows], steps)
            self._bases = _padded(bases, steps)
            self._coefficients = wp.zeros((len(windows), population, bases[0].shape[1], len(windows[0].searched)))
            self._controls, self._step = wp.zeros((worlds, first.model.nu)), wp.zeros(1, dtype=int)
            _, qpos, qvel = np.split(np.tile([window.state for window in windows], (population, 1)), [1, 1 + nq], 1)
            self._first_qpos, self._first_qvel = wp.array(qpos, dtype=float), wp.array(qvel, dtype=float)
            self._histories = [
                wp.zeros((worlds, (steps - 1) // every + 1, values.shape[1])) for values, every in self._recorded()
            ]
            self._take_step()  # Kernels are compiled at their first launch, which a capture may not hold.
            with wp.ScopedCapture() as capture:
                self._take_step()
        self._graph = capture.graph

    def roll_out(self, coefficients: np.ndarray) -> list[Rollouts]:
        with wp.ScopedDevice(self._device):
            self._coefficients.assign(coefficients.astype(np.float32))
            mjw.reset_data(self._model, self._data)
            self._data.qpos.assign(self._first_qpos)
            self._data.qvel.assign(self._first_qvel)
            self._step.zero_()
            for _ in range(max(self._lengths)):
                wp.capture_launch(self._graph)
        histories = [(each.numpy(), every) for each, (_, every) in zip(self._histories, self._recorded(), strict=True)]
        return [
            Rollouts(*(each[index :: len(coefficients), : (steps - 1) // every + 1] for each, every in histories))
            for index, steps in enumerate(self._lengths)
        ]

    def _recorded(self) -> list[tuple[wp.array, int]]:
        """For each field of `Rollouts`, the Warp array that it is copied from, and the steps between two copies."""
        data, every = self._data, self._every
        return [(data.qpos, every), (data.qvel, every), (data.sensordata, every), (data.sensordata[:, -2:], 1)]

    def _take_step(self) -> None:
        data, controls = self._data, self._controls
        aims = [self._step, self._targets, self._bases, self._coefficients, controls]
        wp.launch(kernels.aim_servos, controls.shape, aims)
        drives = [self._servos, controls, data.qpos, data.qvel, data.qfrc_applied]
        wp.launch(kernels.drive_servos, (data.nworld, len(self._servos)), drives)
        mjw.forward(self._model, data)
        for history, (values, every) in zip(self._histories, self._recorded(), strict=True):
            wp.launch(kernels.record, values.shape, [self._step, every, values, history])
        mjw.euler(self._model, data)
        wp.launch(kernels.count_step, 1, [self._step])


def _warp_device(device: Device) -> str:
    """Warp's name for a device. The CPU is taken only on request, as MuJoCo is many times as fast there."""
    wp.config.log_level = wp.LOG_WARNING
    if device != "cpu" and not wp.is_cuda_available():
        raise InputError(f"MuJoCo Warp finds no GPU. Run with a recent NVIDIA card and driver, {OR_ON_THE_CPU}")
    return "cpu" if device == "cpu" else "cuda:0"


def _put_bodies(humanoids: Sequence[Humanoid], worlds: int) -> tuple[mjw.Model, mjw.Data]:
    """One Warp model with no actuators for all the bodies, which its worlds take in turn, and the worlds' data."""
    bodies = [build_model(humanoid.body, humanoid.preset.servo, has_motors=False) for humanoid in humanoids]
    bodies[0].opt.disableflags &= ~UNSUPPORTED_FLAGS
    model = mjw.put_model(bodies[0], batch_sizes=dict.fromkeys(BODY_FIELDS, len(bodies)))
    for name in BODY_FIELDS:
        field = getattr(model, name)
        field.assign(np.array([getattr(body, name) for body in bodies], np.float32).reshape(field.numpy().shape))
    # The solver has few iterations on purpose. Warp would print a line for each world that uses them up.
    model.opt.warn_overflow = 0
    contacts = round(CONTACTS_PER_SHAPE * bodies[0].npair)
    rows = ROWS_PER_CONTACT * contacts + bodies[0].njnt
    return model, mjw.make_data(bodies[0], worlds, nconmax=contacts, njmax=rows)


def _servos(model: mujoco.MjModel) -> list[kernels.Servo]:
    """The gains, limit and addresses of each of a model's actuators."""
    servos, control = [], 0
    for index, joint in enumerate(model.actuator_trnid[:, 0]):
        servo = kernels.Servo()
        servo.control, servo.qpos, servo.qvel = control, model.jnt_qposadr[joint], model.jnt_dofadr[joint]
        servo.axes = int(np.count_nonzero(model.dof_jntid == joint))
        servo.kp, servo.kd = -model.actuator_biasprm[index, 1:3]
        servo.max_torque = model.actuator_forcerange[index, 1]
        servos.append(servo)
        control += servo.axes
    return servos


def _padded(arrays: Sequence[np.ndarray], steps: int) -> wp.array:
    """(windows, steps, values) each window's array on the device. One that ends early repeats its last step."""
    return wp.array([np.pad(each, [(0, steps - len(each)), (0, 0)], mode="edge") for each in arrays], dtype=float)
