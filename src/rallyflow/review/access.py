"""Authentication for the editor's server: it admits a browser that has opened the URL with its secret token."""

import secrets
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread

from flask import Response, after_this_request, jsonify, request

REFUSAL = (
    "Open the address that rallyflow review printed, with its token, in this browser. "
    "The token is new each time that the command is started."
)


@dataclass(frozen=True)
class Access:
    """The secret tokens of one start of the editor's server.

    They are not kept for the next start: while the server is down, whoever takes its port gets an open tab's cookie.
    """

    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """The secret in the URL that `rallyflow review` prints, and in the cookie that it sets. It gives full access."""
    results_key: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """The secret in the served report's URL, which gives read-only access to the results and the videos.

    A browser sends no cookie for the videos and pictures of a sandboxed page, so their addresses hold this key.
    """

    def admit(self) -> Response | None:
        """Authenticate an HTTP request: None if it holds a secret, and else a response with status 403."""
        # A host's ports share their cookies, so each has its own name. The port is the browser's, which ssh may change.
        cookie = f"rallyflow-{request.host.partition(':')[2]}"

        def set_cookie(response: Response) -> Response:
            response.set_cookie(cookie, self.token, httponly=True, samesite="Lax")
            return response

        if _is_equal(request.args.get("token", ""), self.token):
            after_this_request(set_cookie)
            return None
        results_key = (request.view_args or {}).get("results_key", "")
        if _is_equal(request.cookies.get(cookie, ""), self.token) or _is_equal(results_key, self.results_key):
            return None
        refusal = jsonify(error=REFUSAL) if "X-Study" in request.headers else Response(REFUSAL, mimetype="text/plain")
        refusal.status_code = 403
        return refusal


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Open a secret URL in the browser through a private redirect page, as all users can see a command's arguments."""
    with tempfile.NamedTemporaryFile("w", prefix="rallyflow-", suffix=".html") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        page.flush()
        # In a thread, as the call waits for some browsers to end, and those would wait for the server.
        Thread(target=webbrowser.open, args=(Path(page.name).as_uri(),), daemon=True).start()
        yield


def _is_equal(given: str, secret: str) -> bool:
    """Compare a given token with the secret in constant time, against timing attacks."""
    return given.isascii() and secrets.compare_digest(given, secret)
