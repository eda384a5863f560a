"""The bony landmarks on which laboratories put markers, and the names that the common marker sets give them.

The names are those of Plug-in Gait, Helen Hayes, CAST (Qualisys, Visual3D), the CMU database, OptiTrack, OpenSim's
example sets, and OpenCap's laboratory and augmented markers, which Pose2Sim also writes.
"""

import re
from collections.abc import Mapping, Sequence

from rallyflow.skeletons.identify import first_person
from rallyflow.skeletons.joints import SIDES
from rallyflow.skeletons.spelling import Points, sided, subjects

PAIRED_LANDMARKS = {
    # Joint centres that the laboratory has already found.
    "hip": "hjc hipjc hjcreg",
    "knee": "kjc kneejc",
    "ankle": "ajc anklejc",
    "shoulder": "sjc shoulderjc",
    "elbow": "ejc elbowjc",
    "wrist": "wjc wristjc",
    # The anterior and posterior superior iliac spines, or the markers of a belt over them.
    "asis": "asis asi ias fwt waistfront",
    "psis": "psis psi ips bwt waistback",
    "lateral_knee": "kneelat latknee lknee kneeout lfc lepi fle knl kne knee",
    "medial_knee": "kneemed medknee mknee kneemedial kneein mfc mepi fme knm mkne",
    "lateral_ankle": "anklelat latankle lankle ankleout lmal latmal fal ank ankle",
    "medial_ankle": "anklemed medankle mankle anklemedial anklein mmal medmal tam med mank mma",
    "calcaneus": "heel hee calc cal fcc",
    "first_metatarsal": "mt1 1meta meta1 p1mt fm1 fmh toemed toein",
    "second_metatarsal": "mt2 fm2 smh toe",
    "fifth_metatarsal": "mt5 5meta meta5 p5mt fm5 vmh toelat toeout",
    "toe_tip": "toetip hallux hlx",
    "acromion": "acromion acromium acr sho sae caj saj shouldertop shoulder sh",
    "lateral_elbow": "elbowlat latelbow lelbow elbowout lel hle elb elbow",
    "medial_elbow": "elbowmed medelbow melbow elbowin mel hme melb",
    "radial_wrist": "wristradius faradius wristlat lwrist wristin wra rsp rad",
    "ulnar_wrist": "wristulna faulna wristmed mwrist wristout wrb usp uhe uln",
    "dorsal_wrist": "wrist wri wr",
    "knuckle": "fin finger hm2 hand handout",
}
"""The marker names of each left or right landmark: in plain spelling, best first, without the side."""
CLUSTERS = {
    "thigh_cluster": re.compile(r"th(?:i|igh)?\d|thigh[a-z]+|th[al][pd]|thi|thigh"),
    "shank_cluster": re.compile(r"(?:sh|sk|tb|tib|shank)\d|shank[a-z]+|ti(?:a[pd]|lat)|tib|shank|shin"),
}
"""For the thigh and the shank, the name pattern of the cluster markers, which track it from anywhere on it."""
UNPAIRED_LANDMARKS = {
    "sacrum": "sacr vsacral sacrum sacral s2",
    "skull": "lfhd+rfhd+lbhd+rbhd lhdf+rhdf+lhdb+rhdb lfhd+rbhd rfhd+lbhd lear+rear tophead headtop ltemple+rtemple "
    "lhead+rhead head",
}
"""The marker names of each landmark on the midline, best first. Markers joined by + are averaged."""


def match_landmarks(names: Sequence[str]) -> Points:
    """For each bony landmark that a file's marker names identify, the indices of its markers."""
    return first_person(names, _subjects(names))


def has_pelvis_markers(names: Sequence[str]) -> bool:
    """Whether a file's point names include both anterior superior iliac spines, as a marker set's do."""
    return {"left_asis", "right_asis"} <= _subjects(names)[0].keys()


def are_computed(names: Sequence[str]) -> list[bool]:
    """Whether each point is one of the four by which Plug-in Gait stores a segment's axes, such as PELO and PELA."""
    every = set(names)
    return [name in (four := {name[:-1] + axis for axis in "OALP"}) and four <= every for name in names]


def _subjects(names: Sequence[str]) -> list[Points]:
    anchors = [alias for part in ("asis", "lateral_knee") for alias in PAIRED_LANDMARKS[part].split()]
    return subjects(names, [*sided("left", anchors), "waistlfront"], _match)


def _match(indices: Mapping[str, int]) -> Points:
    indices = {re.sub(r"^waist([lr])", r"\1waist", name): i for name, i in indices.items()}  # OptiTrack's WaistLFront.
    found: Points = {}
    for side in SIDES:
        for landmark, aliases in PAIRED_LANDMARKS.items():
            if name := next((name for name in sided(side, aliases.split()) if name in indices), None):
                found[f"{side}_{landmark}"] = (indices[name],)
        for cluster, pattern in CLUSTERS.items():
            if members := [i for name, i in indices.items() if name[:1] == side[0] and pattern.fullmatch(name[1:])]:
                found[f"{side}_{cluster}"] = tuple(sorted(members))
    for landmark, choices in UNPAIRED_LANDMARKS.items():
        groups = (choice.split("+") for choice in choices.split())
        if group := next((group for group in groups if all(name in indices for name in group)), None):
            found[landmark] = tuple(indices[name] for name in group)
    return found
