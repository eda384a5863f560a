"""Turn the network's verdicts on a frame's proposals into distinct candidates."""

from collections.abc import Sequence

import numpy as np
import torch

from rallyflow.ball.detections import Detections
from rallyflow.ball.network import BallNet
from rallyflow.ball.proposals import Proposals
from rallyflow.ball.views import ViewStream
from rallyflow.video.reader import Video

MIN_SCORE = 0.02
"""Low enough to keep a faint ball, which linking can still tell by its flight."""
MAX_CANDIDATES = 6
SAME_BALL = 6.0
"""Working pixels, beyond the blur, within which two verdicts are about one ball; twice that for coarse patches."""


def judge(network: BallNet, proposals: Proposals) -> np.ndarray:
    """One row per proposal: x, y, streak x, streak y, score and expected error, in working pixels."""
    with torch.inference_mode():
        verdict = network(torch.from_numpy(proposals.patches).to(next(network.parameters()).device))
        score, offset, blur, error = (
            tensor.cpu().numpy().astype(float)
            for tensor in (verdict.logit.sigmoid(), verdict.offset, verdict.blur, verdict.log_error.exp())
        )
    angle, reduction = np.arctan2(blur[:, 1], blur[:, 0]) / 2, proposals.reduction[:, None]
    streak = np.linalg.norm(blur, axis=1, keepdims=True) * np.column_stack([np.cos(angle), np.sin(angle)])
    return np.column_stack([proposals.xy + reduction * offset, reduction * streak, score, reduction[:, 0] * error])


def merge(verdicts: np.ndarray, reduction: np.ndarray) -> np.ndarray:
    """Rows of x, y, streak x, streak y and score, best first. Verdicts on one ball are averaged by their certainty."""
    xy, streak, score, error = verdicts[:, :2], verdicts[:, 2:4], verdicts[:, 4], verdicts[:, 5]
    free, rows = score >= MIN_SCORE, []
    while free.any() and len(rows) < MAX_CANDIDATES:
        best = np.argmax(np.where(free, score, -1))
        reach = SAME_BALL * np.sqrt(np.maximum(reduction, reduction[best])) + np.linalg.norm(streak[best])
        same = free & (np.linalg.norm(xy - xy[best], axis=1) <= reach)
        weight = same * (score / error) ** 2
        rows.append([*(weight @ xy / weight.sum()), *streak[np.argmax(weight)], score[best]])
        free &= ~same
    return np.array(rows).reshape(-1, 5)


def collect(video: Video, stream: ViewStream, frames: Sequence[int], candidates: Sequence[np.ndarray]) -> Detections:
    """The candidates of a finished stream, in the video's own pixels."""
    rows = np.vstack([np.empty((0, 5)), *candidates])
    return Detections(
        frame=np.repeat(np.array(frames, int), [len(found) for found in candidates]),
        xy=rows[:, :2] * stream.to_video,
        score=rows[:, 4],
        time=np.array(stream.times),
        fps=video.fps,
        width=video.width,
        height=video.height,
        first_frame=stream.first_frame,
        cuts=tuple(stream.cuts),
        repeats=tuple(stream.repeats),
        streak=rows[:, 2:4] * stream.to_video,
    )
