"""Turn the network's verdicts on a frame's patches into distinct candidates."""

import numpy as np
import torch
from scipy.special import expit

from rallyflow.ball.network import BallNet
from rallyflow.ball.patches import Spots

MIN_LOGIT = -2.6
"""A score of 0.07: low enough to keep a faint ball, which linking can still tell by its flight."""
MAX_CANDIDATES = 5
SAME_BALL = 6.0
"""Working pixels, beyond the blur, within which two verdicts are about one ball; twice that for the coarsest."""

CANDIDATE = np.dtype([("position", complex), ("blur", complex), ("logit", float), ("error", float), ("reduction", int)])
"""What `network.Verdict` says, in working pixels, and the reduction of the patch that showed it best."""


def judge(network: BallNet, spots: Spots, patches: np.ndarray) -> np.ndarray:
    """One candidate for each spot."""
    device = network.label_offset.device
    with torch.inference_mode():
        verdict = network(torch.from_numpy(patches).to(device), torch.from_numpy(spots.reduction).to(device))
    logit, offset, blur, log_error = (tensor.cpu().numpy() for tensor in verdict)
    found = np.empty(len(spots), CANDIDATE)
    found["position"] = spots.position + spots.reduction * (offset @ [1, 1j])
    found["blur"], found["error"] = spots.reduction * (blur @ [1, 1j]), spots.reduction * np.exp(log_error)
    found["logit"], found["reduction"] = logit, spots.reduction
    return found


def merge(verdicts: np.ndarray) -> np.ndarray:
    """One candidate for each ball, the best first, with the score of its best verdict."""
    left = verdicts[verdicts["logit"] >= MIN_LOGIT]
    merged: list[np.ndarray] = []
    while len(left) and len(merged) < MAX_CANDIDATES:
        best = left[np.argmax(left["logit"])]
        reach = SAME_BALL * np.sqrt(np.maximum(left["reduction"], best["reduction"])) + abs(best["blur"])
        same = np.abs(left["position"] - best["position"]) <= reach
        merged.append(blend(left[same], best["logit"]))
        left = left[~same]
    return np.array(merged, CANDIDATE)


def blend(verdicts: np.ndarray, logit: float) -> np.ndarray:
    """The mean of verdicts on one ball, weighted by how sure each is of the ball and of its place."""
    if len(verdicts) == 1:
        return verdicts[0]
    weight = (expit(verdicts["logit"]) / verdicts["error"]) ** 2 + 1e-30
    surest = verdicts[np.argmax(weight)]
    position, blur = (weight @ verdicts[name] / weight.sum() for name in ("position", "blur"))
    return np.array((position, blur, logit, surest["error"], surest["reduction"]), CANDIDATE)
