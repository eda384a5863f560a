"""The request that a vision-language model is sent for a window of frames, and the parsing of its answer."""

import base64
import re
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from rallyflow.events.event import Label
from rallyflow.events.systems.vlm import Vlm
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
THINKING_TAGS = (
    *((f"<{name}>", f"</{name}>") for name in ("think", "thinking", "thought", "reasoning")),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
)
"""The opening and closing tags between which reasoning models write their drafts."""

Detection = tuple[Picture, Label]
"""An event as the vision-language model names it: its picture, and whether it is a bounce or a hit."""


class AnsweredEvent(BaseModel):
    picture: int
    kind: Literal["bounce", "hit"]


class Answer(BaseModel):
    events: list[AnsweredEvent]


class BadAnswer(Exception):
    """The error for a vision-language model's reply that gives neither events nor their absence.

    Its message ends the sentence 'The answer ...'.
    """


def question(window: Window, settings: Vlm) -> dict[str, Any]:
    """The arguments of the chat completion that asks for the bounces and hits in a window of frames.

    Answers are cached under a hash of them. Any change here, even to the keys' order, makes users pay for theirs again.
    """
    urls = (f"data:image/jpeg;base64,{base64.b64encode(picture.jpeg).decode()}" for picture in window)
    content = [*({"type": "image_url", "image_url": {"url": url}} for url in urls), {"type": "text", "text": PROMPT}]
    schema = _schema(window, bounded=not settings.minimal_request)
    arguments = {
        "model": settings.model,
        "temperature": 0,
        "messages": [{"role": "user", "content": content}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "events", "schema": schema}},
    }
    if settings.minimal_request:
        del arguments["temperature"]
    return arguments


def read_answer(text: str, window: Window) -> list[Detection]:
    """Parse the events in a vision-language model's answer, outside its reasoning. Its JSON may be in a code fence."""
    text = _without_thinking(text)
    if len(re.findall(r'"events"\s*:', text)) > 1:
        raise BadAnswer(f"lists its events more than once, so one list may be a draft: {text[:100]!r}")
    fenced = re.search(r"```(?:json)?(.*?)```", text, re.DOTALL)
    try:
        events = Answer.model_validate_json(fenced[1] if fenced else text).events
    except ValidationError:
        raise BadAnswer(f"is malformed: {text[:100]!r}") from None
    pictures = {picture.number: picture for picture in window}
    if unknown := [event.picture for event in events if event.picture not in pictures]:
        raise BadAnswer(f"names picture {unknown[0]}, but it was shown {window[0].number} to {window[-1].number}")
    return [(pictures[event.picture], LABELS[event.kind]) for event in events]


def _without_thinking(text: str) -> str:
    """A model's text less its reasoning. A chat template may have opened the reasoning, so that only its end shows."""
    for opening, closing in THINKING_TAGS:
        text = re.sub(f"{re.escape(opening)}.*?{re.escape(closing)}", "", text, flags=re.DOTALL)
        text = text.rpartition(closing)[2]
        if opening in text:
            raise BadAnswer("ends before its thinking does")
    return text


def _schema(window: Window, bounded: bool) -> dict[str, Any]:
    """The JSON schema of the model's `Answer`, written out, as not every server follows references.

    The bounds keep a small model from running on.
    """
    number_bounds = {"minimum": window[0].number, "maximum": window[-1].number} if bounded else {}
    count_bounds = {"maxItems": len(window)} if bounded else {}
    fields = {"picture": {"type": "integer", **number_bounds}, "kind": {"type": "string", "enum": list(LABELS)}}
    event = {"type": "object", "properties": fields, "required": list(fields)}
    events = {"type": "array", "items": event, **count_bounds}
    return {"type": "object", "properties": {"events": events}, "required": ["events"]}
