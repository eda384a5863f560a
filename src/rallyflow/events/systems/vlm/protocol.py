"""What is asked about a window, and what counts as an answer."""

import base64
import re
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from rallyflow.events.event import Label
from rallyflow.events.systems.vlm.windows import Picture, Window

PROMPT = """\
These are consecutive pictures from a tennis video, about 12 a second. Each has its number in its top left corner.
Find every event of these two kinds:
- bounce: the ball in play touches the court.
- hit: a racket touches the ball in play. A serve is a hit.
For each event give the number of the picture that is nearest to the moment of contact. Report only what you see.
Answer in JSON alone, as {"events": [{"picture": NUMBER, "kind": "bounce" or "hit"}]}.
If there is no event, answer {"events": []}."""
LABELS: dict[str, Label] = {"bounce": "B", "hit": "H"}


class Sighting(BaseModel):
    picture: int
    kind: Literal["bounce", "hit"]


class Answer(BaseModel):
    events: list[Sighting]


class BadAnswer(Exception):
    """The server replied, but not with events or their absence. The message ends the sentence 'The answer ...'."""


def question(window: Window, model: str) -> dict[str, Any]:
    """The arguments of a chat completion."""
    urls = (f"data:image/jpeg;base64,{base64.b64encode(picture.jpeg).decode()}" for picture in window)
    content = [*({"type": "image_url", "image_url": {"url": url}} for url in urls), {"type": "text", "text": PROMPT}]
    return {
        "model": model,
        "temperature": 0,
        "messages": [{"role": "user", "content": content}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "events", "schema": _schema(window)}},
    }


def read_answer(text: str, window: Window) -> list[tuple[Picture, Label]]:
    """Models that ignore the schema often put their JSON in a code fence, which is accepted."""
    fenced = re.search(r"```(?:json)?(.*?)```", text, re.DOTALL)
    try:
        sightings = Answer.model_validate_json(fenced[1] if fenced else text).events
    except ValidationError:
        raise BadAnswer(f"is malformed: {text[:100]!r}") from None
    pictures = {picture.number: picture for picture in window}
    if strays := [sighting.picture for sighting in sightings if sighting.picture not in pictures]:
        raise BadAnswer(f"names picture {strays[0]}, but it was shown {window[0].number} to {window[-1].number}")
    return [(pictures[sighting.picture], LABELS[sighting.kind]) for sighting in sightings]


def _schema(window: Window) -> dict[str, Any]:
    """Written out, as not every server follows references. The bounds keep a small model from running on."""
    number = {"type": "integer", "minimum": window[0].number, "maximum": window[-1].number}
    fields = {"picture": number, "kind": {"type": "string", "enum": list(LABELS)}}
    event = {"type": "object", "properties": fields, "required": list(fields)}
    events = {"type": "array", "items": event, "maxItems": len(window)}
    return {"type": "object", "properties": {"events": events}, "required": ["events"]}
