"""A precise event spotter that reads pixels, after E2E-Spot and T-DEED.

`pictures` reads the frames. `backbone`, `frame_encoder` and `heads` make the `network`, which `dataset`, `losses` and
`training` train, and `spotting` runs.

So that it learns on a CPU, it departs from those papers. Its backbone is a two-block ResNet and not RegNet-Y. It sees
whole frames, as a central crop hides the ball on phone footage, and their differences from both neighbours. A gated
shift follows each stage and not each block, which fits any backbone. Gated temporal convolutions replace the SGP
layers. Spatial attention is added to the averaged features, as an average drowns the ball.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, Cost, System, require_extra
from rallyflow.settings import Settings

Head = Literal["gru", "encoder_decoder"]
Crop = Literal["whole", "centre"]


class Design(Settings):
    """The event spotter network's architecture, and how it scales and crops a frame. A checkpoint records its own."""

    backbone: str | None = Field(default=None, pattern=r"^\w+(\.\w+)?$")
    """A timm model, such as resnet18.a1_in1k, whose weights are downloaded. By default, a slim ResNet that is
    included, trained on generated balls and rallies."""
    head: Head = "gru"
    """The spotter's temporal head: E2E-Spot's GRU, or T-DEED's encoder-decoder with displacement."""
    crop: Crop = "whole"
    """How a frame is cropped. `centre` keeps the middle square, as published; on phones it often hides the ball."""
    frame_size: int = Field(default=288, ge=96, le=1080)
    """Pixels of a frame's shorter side, as the network sees it. At 288 a broadcast's ball is 2 to 3 wide."""


class SpotterSystem(Design, System):
    name = "spotter"
    reads = ("video", "checkpoint")

    checkpoint: str | None = None
    """Weights from an earlier training. `spotter` runs them as they are, and `spotter_loco` fine-tunes them."""
    steps: int = Field(default=50, ge=0, le=1_000_000)
    """Training steps, each on two seconds of video: 50 take half a minute on one core. Raise it for long clips."""
    learning_rate: float = Field(default=1e-4, gt=0, le=0.1)
    """AdamW's peak learning rate. The default suits fine-tuning. With a named backbone, whose head is new: 0.001."""
    train_splits: tuple[str, ...] = ()
    """Train only on the annotated clips of these splits. By default, on all annotated clips."""
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """The least probability of a spotted event."""

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        changed = [key for key, default in Design() if getattr(self, key) != default]
        if self.checkpoint and changed:
            raise ValueError(f"a checkpoint brings its own {changed[0]}. Remove one of the two keys")
        return self

    @property
    def relative_cost(self) -> float:
        """The spotter's time and memory per frame, as a multiple of the default's. A named backbone is a ResNet-18."""
        return (self.frame_size / 288) ** 2 * (10 if self.backbone or self.checkpoint else 1)

    @property
    def cost(self) -> Cost:
        return Cost(memory_mb=5, minutes=0.3 * self.relative_cost, fixed_memory_mb=1000 + 300 * self.relative_cost)

    def check(self) -> None:
        require_extra("timm", extra="spotter")

    def detect(self, clip: Clip) -> Events:
        import cv2
        import torch

        from rallyflow.events.systems.spotter.network import load_spotter
        from rallyflow.events.systems.spotter.spotting import spot

        torch.set_num_threads(clip.threads)
        cv2.setNumThreads(clip.threads)
        spotter = load_spotter(clip.checkpoint)
        return spot(spotter, clip.video, clip.timeline, self.threshold, clip.threads, clip.device)


class LeaveOneOutSpotter(SpotterSystem):
    """The event spotter, trained anew for each clip on all the others. It takes the settings of `spotter`."""

    name = "spotter_loco"
