"""The user's OpenAI-compatible server."""

import json
import os
from typing import Any

import openai

from rallyflow.errors import InputError
from rallyflow.events.systems.vlm import Vlm
from rallyflow.events.systems.vlm.protocol import BadAnswer

REFUSED = (
    "If it refuses temperature or the schema's bounds, set vlm.minimal_request to true. "
    "If a request is too large for it, lower vlm.window_frames or vlm.frame_width."
)
CURES = {
    400: REFUSED,
    401: "Put its key into the environment variable {key_variable}.",
    403: "Check the key in the environment variable {key_variable}.",
    404: "Check vlm.model, and vlm.endpoint, which usually ends in /v1.",
    413: "Lower vlm.window_frames or vlm.frame_width.",
    422: REFUSED,
}
"""By HTTP status. The client has already retried what may pass: rate limits, time-outs and server errors."""
LATER = "Run again later: the answers so far are kept."
MIN_KEY_LENGTH = 8
"""Characters. Fewer are a placeholder for a server that checks no key, and may well occur in an answer."""


class Server:
    def __init__(self, settings: Vlm) -> None:
        if not settings.endpoint:
            raise InputError("vlm.endpoint is missing. Name the server that frames may be sent to.")
        self._settings = settings
        self._key = os.environ.get(settings.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{settings.key_variable}: holds a character that no key has. Copy the key again.")
        # With no key given, the client would send OPENAI_API_KEY to a server that it is not meant for.
        self._client = openai.OpenAI(
            base_url=settings.endpoint,
            api_key=self._key or "none",
            timeout=settings.timeout_s,
            max_retries=settings.retries,
        )

    def ask(self, question: dict[str, Any]) -> str:
        """The text of the model's answer."""
        body = self._post(question)
        try:
            choice = json.loads(body)["choices"][0]
            ending = choice.get("finish_reason")
            message = choice.get("message") or {}
            refusal = message.get("refusal")
            text = message.get("content")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BadAnswer(f"is no chat completion: {body[:100]!r}") from None
        if refusal or str(ending).startswith("content_filter"):
            raise BadAnswer(f"is a refusal: {refusal or ending!r}")
        if ending == "length":
            raise BadAnswer("was cut off at the server's limit of length")
        return str(text or "")

    def _post(self, question: dict[str, Any]) -> str:
        """The response's body. The client's errors are not chained to ours, as a server may quote the key."""
        try:
            return self._hide_key(self._client.chat.completions.with_raw_response.create(**question).text)
        except openai.APIStatusError as error:
            said = " ".join(self._hide_key(error.response.text).split())[:300]
            cure = CURES.get(error.status_code, LATER).format(key_variable=self._settings.key_variable)
            fault = f"answered with status {error.status_code} ({said}). {cure}"
        except openai.APITimeoutError:
            fault = f"gave no answer in {self._settings.timeout_s:g} s. Raise vlm.timeout_s. {LATER}"
        except openai.APIConnectionError:
            fault = f"cannot be reached. Check vlm.endpoint, and that the server runs. {LATER}"
        raise InputError(f"{self._settings.endpoint}: {fault}")

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= MIN_KEY_LENGTH else text
