"""Label pictures with DETR (Carion et al., 2020), which is too slow to run in a study: over a second for each."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch

from rallyflow.court.adjustment import project
from rallyflow.court.find import find_court
from rallyflow.errors import InputError
from rallyflow.events.systems.spotter.backbone import import_timm
from rallyflow.geometry.boxes import overlap
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH
from rallyflow.training.arithmetic import fast_arithmetic

MODEL = "facebook/detr-resnet-50"
PERSON = 1
"""The number of the class "person" in COCO."""
MEAN = np.array([0.485, 0.456, 0.406])
"""ImageNet's mean of red, green and blue, from 0 to 1, which is subtracted from DETR's input."""
SD = np.array([0.229, 0.224, 0.225])
"""ImageNet's standard deviation of red, green and blue, by which DETR's input is divided."""
AREA = 960 * 540
"""The area in pixels to which DETR's input is scaled."""
MIN_SCORE = 0.3
"""The least probability that DETR gives a person's box for it to be stored. Training ignores the doubtful ones."""
SAME_PERSON = 0.4
"""The intersection over union from which two boxes hold one person."""
FAR_HALF = np.array(
    [(x * (HALF_WIDTH["doubles"] + 2), y, z) for x in (-1, 1) for y in (0, HALF_LENGTH + 6) for z in (-0.5, 3)]
)
"""The corners in metres of the space beyond the net, where people are too small for DETR in the whole picture."""


def label_people(image: np.ndarray) -> np.ndarray:
    """(people, 5) each person's box and DETR's probability, in an RGB picture. A court's far half is read twice."""
    people = _detect(image)
    if (camera := find_court(image)) and np.isfinite(corners := project(camera, FAR_HALF)).all():
        size = image.shape[1::-1]
        first, last = (each.clip(0, size).astype(int) for each in (corners.min(axis=0), corners.max(axis=0)))
        if (last - first).min() > 0:
            closer = _detect(image[first[1] : last[1], first[0] : last[0]])
            closer[:, :4] += np.tile(first, 2)
            is_cut = ((closer[:, :2] < first + 2) & (first > 0)) | ((closer[:, 2:4] > last - 2) & (last < size))
            people = np.concatenate([closer[~is_cut.any(axis=1)], people])
    kept: list[np.ndarray] = []
    for person in people[np.argsort(-people[:, 4], kind="stable")]:
        if all(overlap(person[:4], other[:4]) < SAME_PERSON for other in kept):
            kept.append(person)
    return np.reshape(kept, (-1, 5))


def _detect(image: np.ndarray) -> np.ndarray:
    scale = np.sqrt(AREA / image[..., 0].size)
    scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    detr, pixels = _detr(), torch.tensor((scaled[None] / 255 - MEAN) / SD).float().permute(0, 3, 1, 2)
    with torch.inference_mode():
        with fast_arithmetic():  # The boxes stay float32: bfloat16 would round them to 4 pixels.
            queries = detr.model(pixels).last_hidden_state[0].float()
        scores = detr.class_labels_classifier(queries).softmax(dim=1)[:, PERSON].numpy()
        centres, sizes = np.hsplit(detr.bbox_predictor(queries).sigmoid().numpy() * np.tile(image.shape[1::-1], 2), 2)
    return np.column_stack([centres - sizes / 2, centres + sizes / 2, scores])[scores >= MIN_SCORE]


@cache
def _detr() -> Any:
    try:
        import_timm()
        from transformers import DetrForObjectDetection
    except ImportError as error:
        raise InputError("Labelling pictures needs DETR. Install it with: pip install transformers timm") from error
    return DetrForObjectDetection.from_pretrained(MODEL, use_kernels=False).eval().to(memory_format=torch.channels_last)
