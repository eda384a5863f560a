"""The system `vlm`: a vision-language model that is asked for the events in numbered pictures."""

from pydantic import Field, HttpUrl, field_validator

from rallyflow.errors import InputError
from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, System, require_extra


class Vlm(System):
    name = "vlm"
    reads = ("video",)
    is_local = True

    endpoint: str | None = None
    """The base URL of an OpenAI-compatible server, such as http://localhost:8000/v1. Frames are sent there."""
    model: str | None = None
    """The vision-language model's name at the server."""
    key_variable: str = Field(default="RALLYFLOW_VLM_KEY", pattern=r"^[A-Z][A-Z0-9_]*$")
    """The environment variable that holds the key, if the server wants one."""
    window_frames: int = Field(default=50, ge=4, le=200)
    """Pictures in one request, at about 12 a second. A quarter of them are also in the next request."""
    frame_width: int = Field(default=640, ge=128, le=1920)
    """The longer side in pixels of each picture that is sent to the vision-language model."""
    max_requests: int = Field(default=500, ge=1)
    """The most requests for one clip, checked before any is sent. The default allows 26 minutes."""
    timeout_s: float = Field(default=300, gt=0, le=3600)
    """Seconds to wait for one answer from the server."""
    retries: int = Field(default=5, ge=0, le=20)
    """How often a request is repeated after a rate limit, a time-out or a server error."""
    minimal_request: bool = False
    """Leave out `temperature` and the schema's numeric bounds, for a server that refuses them."""

    @field_validator("endpoint")
    @classmethod
    def _is_address(cls, endpoint: str | None) -> str | None:
        if endpoint is not None:
            try:
                url = HttpUrl(endpoint)
            except ValueError:
                raise ValueError("write a URL, such as http://localhost:8000/v1") from None
            if url.username or url.password or url.query:
                raise ValueError("the report shows this URL. Keep a key in the environment variable key_variable names")
        return endpoint

    def check(self) -> None:
        require_extra("httpx2", extra="vlm")
        if not (self.endpoint and self.model):
            raise InputError(
                "the system vlm sends frames to a server, and has no default. Set vlm.endpoint and vlm.model."
            )

    def detect(self, clip: Clip) -> Events:
        from rallyflow.events.systems.vlm.detect import detect

        return detect(clip.video, self, clip.cache)
