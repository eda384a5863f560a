"""The columns of a study's sheets of clips, predictions and motions, as models that validate one row."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rallyflow.court.corners import Corners, parse_corners
from rallyflow.errors import suggest
from rallyflow.match.score import Scoring
from rallyflow.match.teams import Teams, parse_teams
from rallyflow.settings import Settings
from rallyflow.sheets.cells import is_joint_map
from rallyflow.tennis import Lines
from rallyflow.video.chapters import chapters_of

ANNOTATIONS = Path("annotations")
"""The folder of a study that holds the event annotations made in the review editor."""
MAX_ID_BYTES = 100
"""The longest id of a clip, motion or system, in bytes. Two ids and a suffix must fit a file name's 255."""
NAMED_UNITS = ("m", "cm", "mm")
METRES_PER_INCH = 0.0254
KILOGRAMS = {"": 1.0, "kg": 1.0, "kgs": 1.0, "lb": 0.45359237, "lbs": 0.45359237}
"""Kilograms per unit, by the unit's name as it may follow the number in a sheet's `mass` cell."""
MASSES_KG = (10, 400)
NO_PLATES = "none"
UP_AXES = ("z", "y", "x", "-z", "-y", "-x", "auto")


def _check_id(text: str) -> str:
    if re.search(r"[/\\\x00-\x1f]", text) or text.startswith("."):
        raise ValueError("an id names a folder. Use no / \\ or line break in it, and no dot at its start")
    if len(text.encode()) > MAX_ID_BYTES:
        raise ValueError(f"an id has at most {MAX_ID_BYTES} bytes. Shorten it")
    return _check_path(text)


def _check_path(text: str) -> str:
    if found := re.search(r"[{}]|<[a-z][a-z0-9_]*>", text):
        raise ValueError(f"Snakemake takes {found[0]} in a path for a placeholder. Rename it")
    return text


def _read_units(text: str | float) -> str | float:
    if isinstance(text, float) or text.lower() in NAMED_UNITS:
        return text if isinstance(text, float) else text.lower()
    if text.lower() in ("in", "inch", "inches"):
        return METRES_PER_INCH
    if re.fullmatch(r"\d*[.,]?\d+([eE][-+]?\d\d?)?", text) and (metres := float(text.replace(",", "."))) > 0:
        return metres
    raise ValueError("write m, cm, mm, in, or the metres in one unit")


def _read_mass(cell: str | float) -> float:
    number = re.fullmatch(r"(\d{1,9}(?:[.,]\d+)?(?:e[-+]?\d\d?)?)\s*([a-z]*)\.?", str(cell).lower())
    if not number or number[2] not in KILOGRAMS:
        raise ValueError("write the kilograms, such as 72.5, or pounds as 160 lb")
    kilograms = float(number[1].replace(",", ".")) * KILOGRAMS[number[2]]
    if not MASSES_KG[0] <= kilograms <= MASSES_KG[1]:
        raise ValueError(f"a person has {MASSES_KG[0]} to {MASSES_KG[1]} kg. Write kilograms, not grams or newtons")
    return kilograms


def _read_up(text: str) -> str:
    axis = text.lower().removeprefix("+").replace("\N{MINUS SIGN}", "-")
    if axis not in UP_AXES:
        raise ValueError(f"that is no axis. {suggest(text, UP_AXES)}")
    return axis


def _read_forces(text: str) -> str:
    if text.lower().endswith(".c3d"):
        raise ValueError("that is no .mot file. Leave it empty, and the plates of a C3D file under path are used")
    return NO_PLATES if text.lower() == NO_PLATES else text


def _read_shot(cell: str | tuple[int, int]) -> tuple[int, int]:
    """Parse a `shot` cell such as r3s2 into (rally, shot). The letters keep a spreadsheet from seeing a date."""
    if not isinstance(cell, str):
        return cell
    if not (numbers := re.fullmatch(r"r(?:ally)?\s*(\d{1,6})[\s,]*s(?:hot)?\s*(\d{1,6})", cell.lower())):
        raise ValueError("write its rally and its shot of the clip's shots.csv, as r3s2")
    return int(numbers[1]), int(numbers[2])


def _read_court(text: str) -> Corners | Literal["none"]:
    return "none" if text.lower() == "none" else parse_corners(text)


def _read_lines(text: str) -> str:
    if (lines := text.strip().lower().removesuffix("s") + "s") not in get_args(Lines):
        raise ValueError(f"write singles or doubles, or leave it empty. {suggest(text, get_args(Lines))}")
    return lines


def _read_scoring(text: str) -> str:
    letters = re.sub(r"[^a-z]", "", text.lower()).replace("advantage", "ad")
    if not (scoring := {name.replace("-", ""): name for name in get_args(Scoring)}.get(letters)):
        raise ValueError(f"that is no scoring. {suggest(text, get_args(Scoring))}")
    return scoring


Id = Annotated[str, AfterValidator(_check_id)]
File = Annotated[str, AfterValidator(_check_path)]
Rate = Annotated[float, Field(gt=0, le=2000)]
Pixels = Annotated[int, Field(gt=0)]


class SheetRow(Settings):
    notes: str | None = None
    """Free-text notes, which are ignored."""

    @property
    def files(self) -> dict[str, str]:
        """The paths of the input files that a sheet's row names, by column."""
        return {column: path for column in FILE_COLUMNS if (path := getattr(self, column, None))}


class SpanRow(SheetRow):
    # A start of 0 is stored as None, so that typing it makes no result out of date.
    start: Annotated[Annotated[float, Field(ge=0)] | None, AfterValidator(lambda start: start or None)] = None
    end: float | None = Field(default=None, gt=0)
    """The start and end of the span to use, in seconds from the file's first frame."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start is not None and self.end is not None and self.start >= self.end:
            raise ValueError(f"start ({self.start:g} s) is not before end ({self.end:g} s). Mend one of them")
        return self


class ClipRow(SpanRow):
    clip: Id
    """The clip's id."""
    video: File | None = None
    """A video, in any format that FFmpeg's libraries read."""
    detections: File | None = None
    """Another detector's ball candidates, false ones allowed: a table of `frame, x, y, score`."""
    track: File | None = None
    """A ball track: a table of `frame, x, y`, TrackNet's `Label.csv`, or a replay fixture of the event benchmark."""
    poses: File | None = None
    """The players' poses: a `poses.npz`, or a replay fixture."""
    annotations: File | None = None
    """The true events. Empty: the clip's corrections in `annotations/`. TrackNet's labels also score the ball's
    track."""
    annotations2: File | None = None
    """A second annotator's events, for their agreement with the first."""
    camera: str | None = None
    split: str | None = None
    """Free-text labels of the clip's camera and data split. Scores are pooled by each."""
    fps: Rate | None = None
    width: Pixels | None = None
    height: Pixels | None = None
    """The frame rate and size in pixels, for an input that does not state them."""
    slow_motion: float | None = Field(default=None, gt=0, le=100)
    """How many times slower than life the video plays. Empty: what its tags say."""
    chapters: int | None = Field(default=None, ge=1)
    """How many of a GoPro's files, from `video` on, are this clip. Empty: all, up to one that has its own row."""
    court: Annotated[Corners | Literal["none"], BeforeValidator(_read_court)] | None = None
    """The court's doubles corners in pixels, both of one baseline and then both of the other: `210,610 1070,610 860,190
    420,190`. Empty: found from the video. `none`: no court."""
    court_time: float | None = None
    """The time in seconds of the frame that `court` describes. Empty: the span's start."""
    players: Annotated[Teams, BeforeValidator(parse_teams)] | None = None
    """The players' names, with those who begin at the near end first: `Ana v Bea`, or `Ana & Cy v Bea & Di`. Of two
    partners, the one who serves first comes first."""
    lines: Annotated[Lines, BeforeValidator(_read_lines)] | None = None
    """The sidelines that count: `singles` or `doubles`. Empty: by the setting `court.lines`."""
    scoring: Annotated[Scoring, BeforeValidator(_read_scoring)] | None = None
    """The scoring system: `ad`, `no-ad`, `tiebreak` or `none`. Empty: whichever the play fits."""

    @model_validator(mode="after")
    def _court_in_span(self) -> Self:
        if self.court_time is not None and not (self.start or 0) <= self.court_time <= (self.end or self.court_time):
            raise ValueError(f"court_time ({self.court_time:g} s) is not between start and end. Place the court again")
        return self

    @property
    def names(self) -> list[str]:
        """The names by which an events file of several clips may refer to this clip: its id and its video's stem."""
        return [self.clip, *([Path(self.video).stem] if self.video else [])]

    @property
    def later_chapters(self) -> list[str]:
        """The paths of the later GoPro files that continue a clip's video, seen from the study's folder."""
        return [str(path) for path in chapters_of(Path(self.video))[1 : self.chapters]] if self.video else []

    @property
    def ends_with_track(self) -> bool:
        """Whether a clip's length comes from its ball track, as it has no video. Detections do not give a length."""
        return bool(self.track) and not self.video

    @property
    def has_ball(self) -> bool:
        return bool(self.video or self.detections or self.track)


class PredictionRow(SheetRow):
    system: Id
    """The detector's name. A row under the name of one of ours takes its place on that clip."""
    clip: Id
    """The id of a clip in `clips.tsv`."""
    path: File
    """The file of the detector's events."""


class MotionRow(SpanRow):
    motion: Id
    """The motion's id."""
    path: File | None = None
    """A file of 3D poses, markers or SMPL parameters."""
    sample: int | None = Field(default=None, ge=0)
    """A motion's index in a batch file, from 0. Empty: all, as `{motion}_0`, `{motion}_1` and so on."""
    clip: Id | None = None
    """In place of `path`, the id of a clip with a video, whose near player is lifted to 3D."""
    shot: Annotated[tuple[int, int], BeforeValidator(_read_shot)] | None = None
    """With `clip`, one stroke in place of `start` and `end`: `r3s2` is rally 3, shot 2 of its `shots.csv`."""
    views: File | None = None
    cameras: File | None = None
    """The files of 2D poses and of their calibrated cameras. With `path` too, they place its poses in the world."""
    skeleton: File | None = None
    """The joints' layout, such as `h36m17` or `smpl22`, or a YAML joint map."""
    fps: Rate | None = None
    """The frame rate, for a file that does not state it."""
    units: Annotated[str | float, BeforeValidator(_read_units)] | None = None
    """The unit of length: `m`, `cm`, `mm`, `in`, or metres per unit."""
    up: Annotated[str, AfterValidator(_read_up)] | None = None
    """The axis that points up: `z`, `y`, `x`, `-z`, `-y`, `-x` or `auto`."""
    mass: Annotated[float, BeforeValidator(_read_mass)] | None = None
    """The subject's mass in kilograms, for forces in newtons. Pounds are written as `160 lb`."""
    forces: Annotated[File, AfterValidator(_read_forces)] | None = None
    """A `.mot` file of force plates. Empty: a C3D file's own. `none`: estimate the forces all the same."""
    method: str | None = None
    action: str | None = None
    """Free-text labels of the motion's method and action, to average scores by."""
    reference: Id | None = None
    """The id of the motion that is this one's ground truth."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.clip) == bool(self.path or self.views):
            raise ValueError("needs one input. Give path, or clip, or views with cameras")
        if self.views and not self.cameras:
            raise ValueError("has views but no cameras. Name the file of their calibration")
        if self.shot and (not self.clip or self.start or self.end):
            raise ValueError("has a shot, which takes the place of start and end. Give its clip, and leave those empty")
        if self.clip and "forces" in self.files:
            raise ValueError("has forces, but a motion from a video is not on the plates' floor. Leave it empty")
        if self.sample is not None and self.source != "path":
            raise ValueError("has a sample, which only a batch under path has. Leave it empty")
        return self

    @property
    def source(self) -> str:
        """The column of a motion's row that decides how it is made: `shot`, `clip`, `views` or `path`."""
        return "shot" if self.shot else "clip" if self.clip else "views" if self.views else "path"

    @property
    def files(self) -> dict[str, str]:
        files = {column: path for column, path in super().files.items() if (column, path) != ("forces", NO_PLATES)}
        return files | ({"skeleton": str(self.skeleton)} if is_joint_map(self.skeleton) else {})

    @property
    def plates(self) -> str | None:
        """The path of the file that may hold a motion's force-plate data: its `forces` cell, or else its C3D file."""
        is_c3d = self.source == "path" and str(self.path).lower().endswith(".c3d")
        return self.path if is_c3d and not self.forces else self.files.get("forces")


FILE_COLUMNS = (
    "video",
    "detections",
    "track",
    "poses",
    "annotations",
    "annotations2",
    "path",
    "views",
    "cameras",
    "forces",
)


def sample_id(batch: str, sample: int) -> str:
    """The id given to one motion of a batch file: the batch's id and the motion's index, as walk_3."""
    return f"{batch}_{sample}"


def own_annotations(clip: str) -> str:
    """The path in a study of the annotations that the review editor saves for a clip, used if its sheet names none."""
    return f"{ANNOTATIONS}/{clip}.json"
