"""The config sections `spotter`, `vlm`, `routed` and `fused`."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, field_validator, model_validator

from rallyflow.settings import Settings

Head = Literal["gru", "encoder_decoder"]
Crop = Literal["whole", "centre"]


class Design(Settings):
    """What a spotter is, and how it sees a frame. A checkpoint records its own."""

    backbone: str | None = Field(default=None, pattern=r"^\w+(\.\w+)?$")
    """A timm model, such as resnet18.a1_in1k, whose weights are downloaded. By default, a slim ResNet that is
    included, trained on generated balls and rallies."""
    head: Head = "gru"
    """What reads the frames in sequence: E2E-Spot's GRU, or T-DEED's encoder-decoder with displacement."""
    crop: Crop = "whole"
    """`centre` keeps the middle square, as the published spotters do. On phone footage that often hides the ball."""
    frame_size: int = Field(default=288, ge=96, le=1080)
    """Pixels of a frame's shorter side, as the network sees it. At 288 a broadcast's ball is 2 to 3 wide."""


class SpotterSettings(Design):
    checkpoint: str | None = None
    """Weights from an earlier training. `spotter` runs them as they are, and `spotter_loco` fine-tunes them."""
    steps: int = Field(default=50, ge=0, le=1_000_000)
    """Training steps, each on two seconds of video: 50 take half a minute on one core. Raise it for long clips."""
    learning_rate: float = Field(default=1e-4, gt=0, le=0.1)
    """AdamW's, at its peak. The default suits fine-tuning. With a named backbone, whose head is new, use 0.001."""
    train_splits: tuple[str, ...] = ()
    """Train only on the annotated clips of these splits. By default, on all annotated clips."""
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """The probability from which a peak is an event."""

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        changed = [key for key, default in Design() if getattr(self, key) != default]
        if self.checkpoint and changed:
            raise ValueError(f"a checkpoint brings its own {changed[0]}. Remove one of the two keys")
        return self


class VlmSettings(Settings):
    endpoint: str | None = None
    """The base URL of an OpenAI-compatible server, such as http://localhost:8000/v1. Frames are sent there."""
    model: str | None = None
    """The model's name at that server."""
    key_variable: str = Field(default="RALLYFLOW_VLM_KEY", pattern=r"^[A-Z][A-Z0-9_]*$")
    """The environment variable that holds the key, if the server wants one."""
    window_frames: int = Field(default=50, ge=4, le=200)
    """Pictures in one request, at about 12 a second. A quarter of them are also in the next request."""
    frame_width: int = Field(default=640, ge=128, le=1920)
    """Pixels of a picture's longer side."""
    max_requests: int = Field(default=500, ge=1)
    """A clip that needs more is refused before anything is sent. The default allows 26 minutes."""
    timeout_s: float = Field(default=300, gt=0, le=3600)
    """How long to wait for one answer."""
    retries: int = Field(default=5, ge=0, le=20)
    """How often a request is repeated after a rate limit, a time-out or a server error."""

    @field_validator("endpoint")
    @classmethod
    def _is_address(cls, endpoint: str | None) -> str | None:
        if endpoint is not None:
            try:
                url = HttpUrl(endpoint)
            except ValueError:
                raise ValueError("write a URL, such as http://localhost:8000/v1") from None
            if url.username or url.query:
                raise ValueError("the report shows this URL. Keep a key in the environment variable key_variable names")
        return endpoint


class RoutedSettings(Settings):
    cameras: dict[str, str] = Field(default_factory=dict)
    """The system for each value of the `camera` column."""
    otherwise: str | None = None
    """The system for every other clip. Without it, those clips are left out."""

    @model_validator(mode="after")
    def _no_circle(self) -> Self:
        if "routed" in (*self.cameras.values(), self.otherwise):
            raise ValueError("cannot route to itself. Name another system")
        return self


class FusedSettings(Settings):
    bounces: str | None = None
    """The system whose bounce frames are taken."""
    rest: str | None = None
    """The system that gives everything else."""

    @field_validator("bounces", "rest")
    @classmethod
    def _no_circle(cls, system: str | None) -> str | None:
        if system in ("routed", "fused"):
            raise ValueError("name a system that is not itself made of others. routed can route to fused")
        return system
