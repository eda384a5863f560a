"""Estimate joint centres from skin markers. Paths are (frames, 3) in metres, in any right-handed axes."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from rallyflow.geometry.vectors import dot, length, unit
from rallyflow.motion.gaps import interpolate
from rallyflow.motion.segments import Segment, centre_of_rotation
from rallyflow.skeletons.joints import SIDES
from rallyflow.skeletons.spelling import Points

Paths = Mapping[str, np.ndarray]
"""The (frames, 3) paths of landmarks and joints by name. A cluster's is (frames, markers, 3)."""
Found = dict[str, np.ndarray | None]
"""The (frames, 3) joint centres of one side of the body, by part; None where no markers give one."""

OVER_BONE_M = 0.02
"""Metres from an iliac spine's bone to its skin marker's centre. Harrington's hip regression is on the bones."""
SHOULDER_DROP = 0.17
"""How far a shoulder's centre lies below its acromion, as a share of the distance between both (Rab et al., 2002)."""
KNEE_INSET = 0.14
"""How far the knee's centre lies inwards of its marker, in thigh lengths: half a knee's width and a marker's radius."""
ANKLE_INSET = 0.11
"""How far the ankle's centre lies inwards of its marker, as a share of the shank's length."""
ELBOW_INSET = 0.12
"""How far the elbow's centre lies inwards of its marker, as a share of the upper arm's length."""
STRAIGHT_ARM_WEIGHT = 0.3
"""The sine of elbow flexion below which the elbow's axis is taken more from the shoulders than from the bend."""
ANKLE_IN_FOOT = np.array([0.3, 0.2, 0.0])
"""A first guess of the ankle's centre: forward and up from the heel marker, in lengths from heel to ball."""
BALL_SHARE = 0.8
"""Where the ball of the foot is, as a share of the way from the heel's marker to one on the tip of the toes."""
BALL_PAST_FIFTH = 1.15
"""The largest distance from heel to ball of the foot, as a multiple of that to the fifth metatarsal's head."""
SOLE_DROP = 0.12
"""How far a foot's markers sit above its heel and toe joints, as a share of the length from heel to ball."""
MIN_CLUSTER = 3
"""The fewest markers in a cluster from which a limb segment's position and orientation can be tracked."""
NEEDS = {
    "hip": ("asis+back asis+hip", "asis psis"),
    "knee": ("knee lateral_knee thigh_cluster+shank_cluster", "lateral_knee medial_knee"),
    "ankle": (
        "ankle lateral_ankle shank_cluster+calcaneus+second_metatarsal shank_cluster+calcaneus+toe_tip "
        "shank_cluster+calcaneus+first_metatarsal+fifth_metatarsal",
        "lateral_ankle medial_ankle",
    ),
    "heel": ("heel calcaneus", "calcaneus"),
    "toe": ("toe second_metatarsal toe_tip first_metatarsal+fifth_metatarsal", "second_metatarsal"),
    "shoulder": ("shoulder acromion", "acromion"),
    "elbow": ("elbow lateral_elbow", "lateral_elbow medial_elbow"),
    "wrist": ("wrist dorsal_wrist radial_wrist ulnar_wrist", "radial_wrist ulnar_wrist"),
}
"""For each joint, the sets of bony landmarks that give its centre, joined by +; and those to look for if none do."""


def lacking_markers(landmarks: Points) -> dict[str, list[str]]:
    """The joints whose centres a marker set cannot give, each with the missing landmarks that would."""
    usable = {name for name, markers in landmarks.items() if len(markers) >= MIN_CLUSTER or "cluster" not in name}
    has_back = "sacrum" in usable or {"left_psis", "right_psis"} <= usable
    lacking = {}
    for side in SIDES:
        own = {name.removeprefix(f"{side}_") for name in usable} | ({"back"} if has_back else set())
        for part, (choices, wanted) in NEEDS.items():
            if not any(set(choice.split("+")) <= own for choice in choices.split()):
                absent = (name for name in wanted.split() if name not in own and not (has_back and name == "psis"))
                lacking[f"{side}_{part}"] = [f"{side}_{name}" for name in absent]
    return lacking


def joint_centres(landmarks: Paths) -> dict[str, np.ndarray]:
    """Joint centres by name, from landmarks' paths.

    These must include both anterior iliac spines, and may hold joints.
    """
    joints = {"head": landmarks["skull"]} if "skull" in landmarks else {}
    front = (landmarks["left_asis"] + landmarks["right_asis"]) / 2
    back = _best(_mean(landmarks, "left_psis", "right_psis"), landmarks.get("sacrum"))
    hips_left = landmarks["left_asis"] - landmarks["right_asis"]
    top = _mean(landmarks, "left_acromion", "right_acromion")
    for side, outward in zip(SIDES, (1, -1), strict=True):
        marks = {name.removeprefix(f"{side}_"): path for name, path in landmarks.items() if name.startswith(side)}
        hip = _best(marks.get("hip"), None if back is None else _hip(front, back, hips_left, outward))
        found: Found = {} if hip is None else _leg(marks, hip, unit(hips_left), outward)
        shoulder, across = marks.get("shoulder"), hips_left
        if top is not None:
            across = landmarks["left_acromion"] - landmarks["right_acromion"]
            down = unit((front if back is None else (front + back) / 2) - top)
            shoulder = _best(shoulder, marks["acromion"] + SHOULDER_DROP * _usual_length(across) * down)
        if shoulder is not None:
            found |= _arm(marks, shoulder, unit(across), outward)
        joints |= {f"{side}_{part}": path for part, path in found.items() if path is not None}
    if back is not None:
        hips = (joints["left_hip"] + joints["right_hip"]) / 2
        joints["sacrum"] = _bridged(hips + (back - front) / 2, hips)
    return joints


def _hip(front: np.ndarray, back: np.ndarray, across: np.ndarray, outward: int) -> np.ndarray:
    """A hip's joint centre, by the regression of Harrington et al. (2007) on the pelvis's width and depth."""
    width, depth = _usual_length(across), _usual_length(back - front) - 2 * OVER_BONE_M
    offset = [outward * (0.33 * width + 0.0073), OVER_BONE_M + 0.24 * depth + 0.0099, -0.30 * width - 0.0109]
    return Segment.through(front, front + across, back).to_world(np.array(offset))


def _leg(marks: Paths, hip: np.ndarray, hips_left: np.ndarray, outward: int) -> Found:
    """A leg's joint centres, from its skin markers.

    Knee and ankle are each between two markers, inwards of one, or at two segments' centre of rotation.
    """
    thigh, shank = (_cluster(marks, f"{name}_cluster") for name in ("thigh", "shank"))
    knee = _best(marks.get("knee"), _mean(marks, "lateral_knee", "medial_knee"))
    ankle = _best(marks.get("ankle"), _mean(marks, "lateral_ankle", "medial_ankle"))
    above = _best(knee, marks.get("lateral_knee"), marks["shank_cluster"].mean(axis=1) if shank else None)
    heel, ball = marks.get("calcaneus"), _ball(marks)
    foot, foot_length, foot_left = None, np.nan, hips_left
    if heel is not None and ball is not None and above is not None:
        foot, foot_length = Segment.through(heel, ball, above), _usual_length(ball - heel)
        foot_left = unit(_bridged(-foot.axes[..., 2], hips_left))
        heel, ball = (point - SOLE_DROP * foot_length * foot.axes[..., 1] for point in (heel, ball))
    if "lateral_ankle" in marks and above is not None:
        ankle = _best(ankle, _inset(marks["lateral_ankle"], above, -outward * foot_left, ANKLE_INSET))
    elif ankle is None and foot and shank:
        ankle = centre_of_rotation(shank, foot, foot.to_world(ANKLE_IN_FOOT * foot_length))
    knee_left = unit(foot_left + hips_left)  # The foot turns out further than the knee does, and the pelvis less.
    if "lateral_knee" in marks:
        knee = _best(knee, _inset(marks["lateral_knee"], hip, -outward * knee_left, KNEE_INSET))
    elif knee is None and ankle is not None and thigh and shank:
        knee = centre_of_rotation(thigh, shank, _bent_knee(hip, ankle, knee_left))
    return {"hip": hip, "knee": knee, "ankle": ankle, "heel": heel, "toe": ball}


def _ball(marks: Paths) -> np.ndarray | None:
    """(frames, 3) the top of the ball of a foot, from its metatarsal, toe and heel markers; None without them."""
    between = _mean(marks, "first_metatarsal", "fifth_metatarsal")
    toe, heel = _best(marks.get("second_metatarsal"), marks.get("toe_tip")), marks.get("calcaneus")
    if between is not None or toe is None or heel is None:
        return toe if between is None else between
    share = 1.0 if "second_metatarsal" in marks else BALL_SHARE
    if "fifth_metatarsal" in marks:  # A marker that is called "toe" may be anywhere from the ball to the tip.
        reach = max(_usual_length(toe - heel), 1e-9)
        share = min(1.0, BALL_PAST_FIFTH * _usual_length(marks["fifth_metatarsal"] - heel) / reach)
    return heel + share * (toe - heel)


def _bent_knee(hip: np.ndarray, ankle: np.ndarray, left: np.ndarray) -> np.ndarray:
    """(frames, 3) a first guess of a knee's centre: bent forwards, in a leg as long as hip and ankle are ever apart."""
    span = length(ankle - hip, keepdims=True)
    leg = np.ma.masked_invalid(span).max()
    ahead = np.sqrt(np.maximum(leg**2 - span**2, 0)) / 2
    return (hip + ankle) / 2 + np.asarray(ahead) * unit(np.cross(ankle - hip, left))


def _arm(marks: Paths, shoulder: np.ndarray, shoulders_left: np.ndarray, outward: int) -> Found:
    singles = (marks.get(f"{name}_wrist") for name in ("dorsal", "radial", "ulnar"))
    wrist = _best(marks.get("wrist"), _mean(marks, "radial_wrist", "ulnar_wrist"), *singles)
    elbow = _best(marks.get("elbow"), _mean(marks, "lateral_elbow", "medial_elbow"))
    if (marker := marks.get("lateral_elbow")) is not None:
        bend = 0 if wrist is None else np.cross(unit(wrist - marker), unit(marker - shoulder))
        inward = -outward * (bend + STRAIGHT_ARM_WEIGHT * shoulders_left)
        elbow = _best(elbow, _inset(marker, shoulder, inward, ELBOW_INSET))
    return {"shoulder": shoulder, "elbow": elbow, "wrist": wrist, "hand": marks.get("knuckle")}


def _inset(marker: np.ndarray, other_end: np.ndarray, inward: np.ndarray, share: float) -> np.ndarray:
    """A joint centre: a lateral marker moved inward by a share of its bone's length; less if `inward` is unsure."""
    along = unit(other_end - marker)
    across = inward - dot(inward, along) * along
    sureness = np.maximum(length(across, keepdims=True), STRAIGHT_ARM_WEIGHT)
    return marker + share * _usual_length(other_end - marker) * across / sureness


def _cluster(marks: Paths, name: str) -> Segment | None:
    return Segment.of_cluster(marks[name]) if name in marks and marks[name].shape[1] >= MIN_CLUSTER else None


def _mean(paths: Paths, first: str, second: str) -> np.ndarray | None:
    return (paths[first] + paths[second]) / 2 if first in paths and second in paths else None


def _best(*estimates: np.ndarray | None) -> np.ndarray | None:
    """The first available estimate of a joint's path, with its gaps filled from the later ones; or None."""
    given = [estimate for estimate in estimates if estimate is not None]
    return reduce(_bridged, given) if given else None


def _bridged(path: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """A point's path with its gaps filled from a `guide` path, at an offset interpolated between each gap's ends."""
    return np.where(np.isnan(path), guide + np.nan_to_num(interpolate(path - guide)), path)


def _usual_length(vectors: np.ndarray) -> float:
    lengths = length(vectors)
    return float(np.median(seen)) if len(seen := lengths[np.isfinite(lengths)]) else np.nan
