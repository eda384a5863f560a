"""A client for the user's OpenAI-compatible server. It sends the question, the key that is set for it, and no more.

The `openai` library is not used, as it adds headers from the environment that are meant for another service.
"""

import json
import os
import random
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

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
"""By HTTP status, what the user can do about a request that the vision-language model's server refused."""
LATER = "Run again later: the answers so far are kept."
RETRIED_STATUSES = {408, 409, 429, *range(500, 600)}
"""The HTTP statuses of faults that may pass: a time-out, a conflict, a rate limit and the server's errors."""
FIRST_PAUSE_S = 0.5
"""Seconds before the first retry of an HTTP request, where the server names none. They double with each retry."""
MAX_PAUSE_S = 120
"""The most seconds to wait for a retry. A server that asks for more has a quota used up, and is not asked again."""
CONNECT_TIMEOUT_S = 10
"""Seconds to wait for a connection, so that a wrong endpoint does not take as long as a slow answer."""
MIN_KEY_LENGTH = 8
"""The least length of an API key that is hidden in messages. A shorter one is a placeholder, and may be a word."""


class Server:
    """A client for the chat completions endpoint of the vision-language model that the settings name."""

    def __init__(self, settings: Vlm) -> None:
        if not settings.endpoint:
            raise InputError("vlm.endpoint is missing. Name the server that frames may be sent to.")
        self._settings = settings
        self._url = httpx2.URL(f"{settings.endpoint.strip().rstrip('/')}/chat/completions")
        self._key = os.environ.get(settings.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{settings.key_variable}: holds a character that no key has. Copy the key again.")

    def ask(self, question: dict[str, Any]) -> str:
        """The text of the model's answer to a chat completion's arguments."""
        body = self._post(question)
        try:
            choice = json.loads(body)["choices"][0]
            ending = choice.get("finish_reason")
            message = choice.get("message") or {}
            refusal = message.get("refusal") or _joined(message.get("content"), "refusal")
            text = _joined(message.get("content"), "text")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BadAnswer(f"is no chat completion: {body[:100]!r}") from None
        if refusal or str(ending).startswith("content_filter"):
            raise BadAnswer(f"is a refusal: {refusal or ending!r}")
        if ending == "length":
            raise BadAnswer("was cut off at the server's limit of length")
        return text

    def _post(self, question: dict[str, Any]) -> str:
        """Post a request, with retries, and return the response's body. No error is chained: it may quote the key."""
        for retry in range(self._settings.retries + 1):
            pause = min(FIRST_PAUSE_S * 2**retry, MAX_PAUSE_S) * random.uniform(0.75, 1)
            try:
                response = self._send(question)
            except (httpx2.ReadTimeout, httpx2.WriteTimeout):
                fault = f"gave no answer in {self._settings.timeout_s:g} s. Raise vlm.timeout_s. {LATER}"
            except httpx2.RequestError:
                fault = f"cannot be reached. Check vlm.endpoint, and that the server runs. {LATER}"
            else:
                if response.is_success:
                    return self._hide_key(response.text)
                fault, pause = self._describe(response), _asked_pause(response.headers, pause)
                if response.status_code not in RETRIED_STATUSES or pause > MAX_PAUSE_S:
                    break
            if retry < self._settings.retries:
                time.sleep(pause)
        raise InputError(f"{self._settings.endpoint}: {fault}")

    def _send(self, question: dict[str, Any]) -> httpx2.Response:
        """Make one HTTP request. It follows no redirect, and uses the environment's proxy only over HTTPS."""
        return httpx2.post(
            self._url,
            json=question,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(self._settings.timeout_s, connect=CONNECT_TIMEOUT_S),
            follow_redirects=False,
            trust_env=self._url.scheme == "https",
        )

    def _describe(self, response: httpx2.Response) -> str:
        """The message for a failed HTTP response and its cure, to follow the endpoint's name in a sentence."""
        if response.has_redirect_location:
            target = self._hide_key(response.headers["Location"])[:300]
            return f"redirects to {target}. If frames may be sent there, set vlm.endpoint to that server."
        said = " ".join(self._hide_key(response.text).split())[:300]
        cure = CURES.get(response.status_code, LATER).format(key_variable=self._settings.key_variable)
        return f"answered with status {response.status_code} ({said}). {cure}"

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= MIN_KEY_LENGTH else text


def _joined(content: Any, kind: str) -> str:
    """The joined parts of one type, `text` or `refusal`, of a chat message's content: a string or a list of parts."""
    listed = content if isinstance(content, list) else [content or ""]
    parts = ({"text": part} if isinstance(part, str) else part for part in listed)
    return "".join(part[kind] for part in parts if part.get("type", "text") == kind and not part.get("thought"))


def _asked_pause(headers: httpx2.Headers, otherwise: float) -> float:
    """Seconds that an HTTP response's Retry-After header asks to wait, as a number or as a date."""
    for name, unit_s in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * unit_s)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time())
    return otherwise
