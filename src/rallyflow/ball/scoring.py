"""Score a ball track against labelled positions: precision, recall and F1."""

from collections.abc import Sequence

import numpy as np

from rallyflow.ball.track import BallLabels, BallTrack

TOLERANCES = (4, 10)
"""The distances in pixels within which a ball counts as found. Published trackers are compared at 4."""
COLUMNS = ("tolerance", "tp", "fp", "fn", "precision", "recall", "f1")


def score_track(track: BallTrack, labels: BallLabels, tolerances: Sequence[float] = TOLERANCES) -> list[dict]:
    """Score a ball track on the labelled frames that it spans, a row per tolerance. Bridged positions count as found.

    Found within the tolerance is a true positive. Found elsewhere, or where no ball is visible, is a false positive.
    Visible and not found is a false negative.
    """
    spanned = np.isin(labels.frames, track.frames)
    truth = labels.xy[spanned]
    xy = track.xy[labels.frames[spanned] - track.first_frame]
    found = np.isfinite(xy[:, 0])
    visible = np.isfinite(truth[:, 0])
    distance = np.linalg.norm(xy - truth, axis=1)
    rows = []
    for tolerance in tolerances:
        tp = int((distance <= tolerance).sum())
        rows.append(score_counts(tolerance, tp, int(found.sum()) - tp, int((visible & ~found).sum())))
    return rows


def score_counts(tolerance: float, tp: int, fp: int, fn: int) -> dict:
    """The table row of precision, recall and F1 for these counts, which may be pooled over clips. 0/0 is 0."""
    precision = tp / max(tp + fp, 1)
    recall = tp / max(tp + fn, 1)
    f1 = 2 * tp / max(2 * tp + fp + fn, 1)
    return dict(zip(COLUMNS, (tolerance, tp, fp, fn, precision, recall, f1), strict=True))
