"""The user's settings for the physics simulation."""

from typing import Literal, Self

from pydantic import Field, model_validator

from rallyflow.settings import Settings


class PhysicsSettings(Settings):
    preset: Literal["fast", "paper", "checks"] = "fast"
    """How a motion is judged. `fast` takes under a CPU-second for each second of motion. `paper` is the published
    search, and takes ten CPU-minutes for each. `checks` runs the checks alone, with no simulation, in hundredths of a
    second."""
    body: Literal["scaled", "paper"] = "scaled"
    """The simulated body. `scaled` has the subject's own bones; `paper` is the one that the paper uses for everyone."""
    hull_margin_m: float = Field(default=0.0, ge=0, le=0.5)
    """Metres outside its floor contacts that a still body's centre of gravity may lie and count as balanced. The
    paper's formula has 0, and its code 0.1."""
    iterations: int | None = Field(default=None, ge=1, le=10_000)
    """The most iterations of the search in one window, in place of the preset's."""
    population: int | None = Field(default=None, ge=4, le=1_000)
    """Candidates in one generation of the `paper` search, in place of its 100."""
    simulator: Literal["auto", "mujoco", "warp"] = "auto"
    """What rolls out the candidates of `paper`: MuJoCo on the CPU, or MuJoCo Warp on a GPU. `auto` takes Warp where
    it is installed, `device` gives a GPU, and there are at least four motions to search."""

    @model_validator(mode="after")
    def _warp_is_for_paper(self) -> Self:
        if self.simulator == "warp" and self.preset != "paper":
            raise ValueError(f"simulator is warp, which serves the preset paper alone. Leave it out for {self.preset}.")
        return self
