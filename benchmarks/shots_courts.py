"""The court finder on labelled photographs, on broadcast frames, and on pictures that show no usable court."""

import json
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rallyflow.court.drawing import draw_court
from rallyflow.court.find import corners_of, find_court
from rallyflow.court.stills import pictures_in_file
from rallyflow.tennis import DOUBLES_CORNERS, HALF_LENGTH, HALF_WIDTH, SERVICE_LINE

WIDTH = 1280
LINE_LIMIT = 4.0
CORNER_LIMIT = 7.0
WRONG_LIMIT = 12.0
"""Pixels at that width. A court that is found further than this from the labelled lines counts as wrong."""
LINES = {
    "baseline": [(0, 1, side * HALF_LENGTH) for side in (-1, 1)],
    "service-line": [(0, 1, side * SERVICE_LINE) for side in (-1, 1)],
    "service-centerline": [(1, 0, 0)],
    "sideline-singles": [(1, 0, side * HALF_WIDTH["singles"]) for side in (-1, 1)],
    "sideline-doubles": [(1, 0, side * HALF_WIDTH["doubles"]) for side in (-1, 1)],
}
"""For each kind of label, the equations of the lines that it may mean."""
OTHER_GAMES = ("padel_court_level.mp4", "wall_practice.mp4")


def corners_in(image: np.ndarray, name: str, pictures: Path | None) -> np.ndarray | None:
    camera = find_court(image)
    if pictures:
        drawn = image.copy()
        if camera:
            draw_court(drawn, camera)
        cv2.imwrite(str(pictures / f"{Path(name).stem}.png"), drawn[..., ::-1])
    return camera and corners_of(camera, image.shape[1], image.shape[0])


def line_error(corners: np.ndarray, labels: list[dict]) -> float:
    """The mean pixels from the labelled lines' ends to the nearest straight line of their kind, by the four corners."""
    to_ground = cv2.getPerspectiveTransform(corners.astype(np.float32), np.float32(DOUBLES_CORNERS))
    errors = []
    for label in labels:
        lines = np.array(LINES[label["line"]]) @ to_ground
        distances = np.abs(np.insert(label["points"], 2, 1, axis=1) @ lines.T) / np.hypot(*lines.T[:2])
        errors.append(distances.mean(axis=0).min())
    return float(np.mean(errors))


def as_taken(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    return np.eye(3)


def cut_from_the_side(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    """(3, 3) to the same view at the side of a wider picture, whose middle is up to half a width away."""
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    yaw = rng.choice([-1, 1]) * rng.uniform(0.2, 0.45)
    return lens @ cv2.Rodrigues(np.array([rng.normal(0, 0.08), yaw, 0]))[0] @ np.linalg.inv(lens)


def stretched(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    """(3, 3) as between 4:3 and 16:9."""
    return np.diag([1, rng.choice([3 / 4, 4 / 3]), 1])


def warped(image: np.ndarray, labels: list[dict], warp: np.ndarray) -> tuple[np.ndarray, list[dict]]:
    """A picture and its labels under a homography, at the same width. What the picture does not cover is black."""
    height, width = image.shape[:2]
    outline = cv2.perspectiveTransform(np.float64([[(0, 0), (width, 0), (width, height), (0, height)]]), warp)[0]
    scale, (left, top) = width / np.ptp(outline[:, 0]), outline.min(axis=0)
    warp = np.array([[scale, 0, -scale * left], [0, scale, -scale * top], [0, 0, 1]]) @ warp
    moved = [each | {"points": cv2.perspectiveTransform(np.float64([each["points"]]), warp)[0]} for each in labels]
    return cv2.warpPerspective(image, warp, (width, round(scale * np.ptp(outline[:, 1]))), flags=cv2.INTER_CUBIC), moved


def any_view(folder: Path, pictures: Path | None, change=as_taken) -> None:
    errors, rng = {}, np.random.default_rng(2)
    for name, labels in json.loads((folder / "lines.json").read_text()).items():
        [image] = pictures_in_file(folder / name)
        known = [label for label in labels if label["line"] in LINES]
        image, known = warped(image, known, change(image.shape[1], image.shape[0], rng))
        corners = corners_in(image, f"{change.__name__}_{name}", pictures)
        errors[name] = np.nan if corners is None else line_error(corners, known) * WIDTH / max(image.shape)
    values = np.array(list(errors.values()))
    print(
        f"any_view, {change.__name__}: {np.sum(values <= LINE_LIMIT)} of {len(values)} within {LINE_LIMIT:g} px, "
        f"{np.sum(values > LINE_LIMIT)} found further off, {np.sum(values > WRONG_LIMIT)} of them by over "
        f"{WRONG_LIMIT:g} px, {np.isnan(values).sum()} not found; median {np.nanmedian(values):.2f} px"
    )
    print("  " + ", ".join(f"{name} {error:.1f}" for name, error in errors.items() if not error <= LINE_LIMIT))


def broadcast(folder: Path, pictures: Path | None) -> None:
    errors = {}
    for name, points in json.loads((folder / "keypoints.json").read_text()).items():
        [image] = pictures_in_file(folder / name)
        corners = corners_in(image, name, pictures)
        labelled = np.array(points)[[2, 3, 1, 0]]
        errors[name] = np.full(4, np.inf) if corners is None else np.linalg.norm(corners - labelled, axis=1)
    values = np.array(list(errors.values()))
    print(
        f"broadcast: {np.mean(values <= CORNER_LIMIT):.1%} of corners within {CORNER_LIMIT:g} px, all four in "
        f"{np.sum(values.max(axis=1) <= CORNER_LIMIT)} of {len(values)} frames; median {np.median(values):.2f} px"
    )
    print("  " + ", ".join(f"{name} {each.max():.1f}" for name, each in errors.items() if each.max() > CORNER_LIMIT))


def no_court(data: Path, pictures: Path | None) -> None:
    for group, paths in (
        ("none", sorted((data / "courts" / "none").iterdir())),
        ("padel and wall", [data / "footage" / name for name in OTHER_GAMES]),
    ):
        images = [(f"{path.stem}_{n}.", image) for path in paths for n, image in enumerate(pictures_in_file(path))]
        found = [name for name, image in images if corners_in(image, name + "png", pictures) is not None]
        print(f"{group}: a court in {len(found)} of {len(images)} pictures", *islice(found, 10))


def main(data: Path, pictures: Path | None) -> None:
    for change in (as_taken, cut_from_the_side, stretched):
        any_view(data / "courts" / "any_view", pictures, change)
    broadcast(data / "courts" / "broadcast", pictures)
    no_court(data, pictures)
