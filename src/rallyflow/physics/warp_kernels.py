"""The Warp kernels that drive the humanoid's servos and record its rollouts. World `w` belongs to window `w % windows`.

MuJoCo Warp has no `orientation` actuator. Three `position` servos in its place would turn a ball joint along another
path, with a limit for each axis, so `drive_servos` computes the torques of MuJoCo's own servos instead.
"""

import warp as wp

wp.set_module_options({"enable_backward": False})


@wp.struct
class Servo:
    """The PD servo of one joint, with the joint's addresses in MuJoCo's arrays."""

    control: int
    qpos: int
    qvel: int
    axes: int
    """The joint's degrees of freedom: 3 for a ball joint, and 1 for a hinge."""
    kp: float
    kd: float
    max_torque: float


@wp.kernel
def aim_servos(
    step: wp.array1d[int],
    targets: wp.array3d[float],
    bases: wp.array3d[float],
    coefficients: wp.array4d[float],
    controls: wp.array2d[float],
) -> None:
    """Set each servo's target angle for this step: the reference's, plus the offset of the world's spline."""
    world, motor = wp.tid()
    window, candidate = world % targets.shape[0], world // targets.shape[0]
    control = targets[window, step[0], motor]
    if motor < coefficients.shape[3]:
        for knot in range(bases.shape[2]):
            control += bases[window, step[0], knot] * coefficients[window, candidate, knot, motor]
    controls[world, motor] = control


@wp.kernel
def drive_servos(
    servos: wp.array1d[Servo],
    controls: wp.array2d[float],
    qpos: wp.array2d[float],
    qvel: wp.array2d[float],
    torques: wp.array2d[float],
) -> None:
    """Set each joint's torque by its PD law, within its limit. A ball joint turns the shortest way to its target."""
    world, joint = wp.tid()
    servo = servos[joint]
    target, speed = wp.vec3(), wp.vec3()
    for axis in range(servo.axes):
        target[axis] = controls[world, servo.control + axis]
        speed[axis] = qvel[world, servo.qvel + axis]
    at = servo.qpos
    error = wp.vec3(target[0] - qpos[world, at], 0.0, 0.0)
    if servo.axes == 3:
        turned = wp.quat(qpos[world, at + 1], qpos[world, at + 2], qpos[world, at + 3], qpos[world, at])
        wanted = wp.quat_from_axis_angle(wp.normalize(target), wp.length(target))
        direction, angle = wp.quat_to_axis_angle(wp.quat_inverse(turned) * wanted)
        error = angle * direction
    torque = servo.kp * error - servo.kd * speed
    torque *= servo.max_torque / wp.max(wp.length(torque), servo.max_torque)
    for axis in range(servo.axes):
        torques[world, servo.qvel + axis] = torque[axis]


@wp.kernel
def record(step: wp.array1d[int], every: int, values: wp.array2d[float], history: wp.array3d[float]) -> None:
    """Copy each simulated world's values into its history, once in `every` steps."""
    world, column = wp.tid()
    if step[0] % every == 0:
        history[world, step[0] // every, column] = values[world, column]


@wp.kernel
def count_step(step: wp.array1d[int]) -> None:
    """Add one to the step counter, which lies on the device so that one captured graph serves every step."""
    step[0] += 1
