"""What a user can set of the simulation."""

from typing import Literal

from pydantic import Field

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
