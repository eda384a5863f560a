"""Where the joints lie under the markers on the skin. Paths are (frames, 3) in metres, in any right-handed frame."""

from collections.abc import Mapping

import numpy as np

from rallyflow.geometry.vectors import dot, length, unit
from rallyflow.motion.segments import Segment, centre_of_rotation
from rallyflow.skeletons.joints import SIDES

Paths = Mapping[str, np.ndarray]
"""Landmarks and joints by name. A cluster is (frames, markers, 3)."""

SHOULDER_DROP = 0.17
"""Of the distance between the acromia: how far the shoulder's centre lies below one (Rab et al., 2002)."""
KNEE_INSET = 0.14
"""Of the thigh's length: half a knee's width and a marker's radius."""
ANKLE_INSET = 0.11
"""The same for the ankle, of the shank's length."""
ELBOW_INSET = 0.12
"""The same for the elbow, of the upper arm's length."""
STRAIGHT_ARM_WEIGHT = 0.3
"""The sine of the elbow's bend below which the trunk says more of its axis than the bend does."""
ANKLE_IN_FOOT = np.array([0.3, 0.2, 0.0])
"""From the heel's marker, forwards and upwards, in lengths from there to the ball of the foot."""
BALL_SHARE = 0.8
"""Of the way from the heel's marker to one on the tip of the toes: where the ball of the foot is."""
SOLE_DROP = 0.12
"""Of the length from heel to ball: how far the markers on a foot sit above its heel and toe joints."""


def joint_centres(landmarks: Paths) -> dict[str, np.ndarray]:
    """The joints that these landmarks give. A joint that is among them already is kept as it is."""
    joints = {"head": landmarks["skull"]} if "skull" in landmarks else {}
    trunk = _mean(landmarks, "left_acromion", "right_acromion")
    pelvis = _pelvis(landmarks)
    for side, outward in zip(SIDES, (1, -1), strict=True):
        marks = {name.removeprefix(f"{side}_"): path for name, path in landmarks.items() if name.startswith(side)}
        if pelvis is not None:
            marks.setdefault("hip", _hip(landmarks, pelvis, outward))
        if "hip" in marks:
            marks |= _leg(marks, unit(landmarks["left_asis"] - landmarks["right_asis"]), outward)
        if trunk is not None:
            back = _back(landmarks)
            front = (landmarks["left_asis"] + landmarks["right_asis"]) / 2
            across = landmarks["left_acromion"] - landmarks["right_acromion"]
            down = unit((front if back is None else (front + back) / 2) - trunk)
            marks.setdefault("shoulder", marks["acromion"] + SHOULDER_DROP * _usual_length(across) * down)
            marks |= _arm(marks, unit(across), outward)
        parts = ("hip", "knee", "ankle", "heel", "toe", "shoulder", "elbow", "wrist", "hand")
        joints |= {f"{side}_{part}": marks[part] for part in parts if part in marks}
    return joints


def _back(landmarks: Paths) -> np.ndarray | None:
    """The middle of the back of the pelvis."""
    return _first(_mean(landmarks, "left_psis", "right_psis"), landmarks.get("sacrum"))


def _pelvis(landmarks: Paths) -> Segment | None:
    """The pelvis with its origin between the anterior spines, and its axes to the left, backwards and up."""
    left, right, back = landmarks["left_asis"], landmarks["right_asis"], _back(landmarks)
    return None if back is None else Segment.through((left + right) / 2, left, back)


def _hip(landmarks: Paths, pelvis: Segment, outward: int) -> np.ndarray:
    """The regression of Harrington et al. (2007) on the pelvis's width and depth."""
    width = _usual_length(landmarks["left_asis"] - landmarks["right_asis"])
    depth = _usual_length(_back(landmarks) - pelvis.origin)
    return pelvis.to_world(np.array([outward * (0.33 * width + 0.0073), 0.24 * depth + 0.0099, -0.30 * width - 0.0109]))


def _leg(marks: Paths, hips_left: np.ndarray, outward: int) -> dict[str, np.ndarray]:
    """Knee, ankle, heel and toe: each between two markers, or inwards of one, or else where two segments turn."""
    hip, heel, ball = marks["hip"], marks.get("calcaneus"), _ball(marks)
    thigh, shank = (_cluster(marks, f"{name}_cluster") for name in ("thigh", "shank"))
    knee = _first(marks.get("knee"), _mean(marks, "lateral_knee", "medial_knee"))
    ankle = _first(marks.get("ankle"), _mean(marks, "lateral_ankle", "medial_ankle"))
    above = _first(knee, marks.get("lateral_knee"), marks["shank_cluster"].mean(axis=1) if shank else None)
    if above is None:
        return {}
    foot = None if heel is None or ball is None else Segment.through(heel, ball, above)
    # The foot's third axis points to the right. It turns out further than the knee does, and the pelvis less.
    foot_left = hips_left if foot is None else -foot.axes[..., 2]
    if ankle is None and "lateral_ankle" in marks:
        marker = marks["lateral_ankle"]
        ankle = _inset(marker, above, -outward * foot_left, ANKLE_INSET)
    elif ankle is None and foot and shank:
        ankle = centre_of_rotation(shank, foot, foot.to_world(ANKLE_IN_FOOT * _usual_length(ball - heel)))
    knee_left = unit(foot_left + hips_left)
    if knee is None and "lateral_knee" in marks:
        knee = _inset(marks["lateral_knee"], hip, -outward * knee_left, KNEE_INSET)
    elif knee is None and ankle is not None and thigh and shank:
        knee = centre_of_rotation(thigh, shank, _bent_knee(hip, ankle, knee_left))
    found = {"knee": knee, "ankle": ankle}
    if foot:
        drop = SOLE_DROP * _usual_length(ball - heel) * foot.axes[..., 1]
        found |= {"heel": marks.get("heel", heel - drop), "toe": marks.get("toe", ball - drop)}
    elif ball is not None:
        found["toe"] = marks.get("toe", ball)
    return {name: path for name, path in found.items() if path is not None}


def _ball(marks: Paths) -> np.ndarray | None:
    """The top of the ball of the foot."""
    ball = _first(_mean(marks, "first_metatarsal", "fifth_metatarsal"), marks.get("second_metatarsal"))
    if ball is None and "toe_tip" in marks and "calcaneus" in marks:
        return marks["calcaneus"] + BALL_SHARE * (marks["toe_tip"] - marks["calcaneus"])
    return ball


def _bent_knee(hip: np.ndarray, ankle: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Where the knee is if it bends forwards, in a leg that is as long as hip and ankle are ever apart."""
    span = length(ankle - hip, keepdims=True)
    leg = np.ma.masked_invalid(span).max()
    ahead = np.sqrt(np.maximum(leg**2 - span**2, 0)) / 2
    return (hip + ankle) / 2 + np.asarray(ahead) * unit(np.cross(ankle - hip, left))


def _arm(marks: Paths, shoulders_left: np.ndarray, outward: int) -> dict[str, np.ndarray]:
    """Elbow, wrist and hand."""
    singles = (marks.get(f"{name}_wrist") for name in ("dorsal", "radial", "ulnar"))
    wrist = _first(marks.get("wrist"), _mean(marks, "radial_wrist", "ulnar_wrist"), *singles)
    elbow = _first(marks.get("elbow"), _mean(marks, "lateral_elbow", "medial_elbow"))
    if elbow is None and "lateral_elbow" in marks:
        marker, shoulder = marks["lateral_elbow"], marks["shoulder"]
        bend = 0 if wrist is None else np.cross(unit(wrist - marker), unit(marker - shoulder))
        elbow = _inset(marker, shoulder, -outward * (bend + STRAIGHT_ARM_WEIGHT * shoulders_left), ELBOW_INSET)
    found = {"elbow": elbow, "wrist": wrist, "hand": _first(marks.get("hand"), marks.get("knuckle"))}
    return {name: path for name, path in found.items() if path is not None}


def _inset(marker: np.ndarray, other_end: np.ndarray, inward: np.ndarray, share: float) -> np.ndarray:
    """The marker, moved across its bone by a share of the bone's length. It moves less where `inward` is in doubt."""
    along = unit(other_end - marker)
    across = inward - dot(inward, along) * along
    sureness = np.maximum(length(across, keepdims=True), STRAIGHT_ARM_WEIGHT)
    return marker + share * _usual_length(other_end - marker) * across / sureness


def _cluster(marks: Paths, name: str) -> Segment | None:
    return Segment.of_cluster(marks[name]) if name in marks and marks[name].shape[1] >= 3 else None


def _mean(paths: Paths, first: str, second: str) -> np.ndarray | None:
    return (paths[first] + paths[second]) / 2 if first in paths and second in paths else None


def _first(*choices: np.ndarray | None) -> np.ndarray | None:
    return next((choice for choice in choices if choice is not None), None)


def _usual_length(vectors: np.ndarray) -> float:
    lengths = length(vectors)
    return float(np.median(seen)) if len(seen := lengths[np.isfinite(lengths)]) else np.nan
