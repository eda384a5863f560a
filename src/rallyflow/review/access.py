"""Who may use the editor's server: a browser that has opened the address with its secret token."""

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
    """The secrets of one start of the server.

    They are not kept for the next start: while the server is down, whoever takes its port gets an open tab's cookie.
    """

    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """The secret in the printed address, and in the cookie that this address sets. It opens everything."""
    results_key: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """The secret in the report's address, which opens only the results and the videos, and only for reading.

    A browser sends no cookie for the videos and pictures of a sandboxed page, so their addresses hold this key.
    """

    def admit(self) -> Response | None:
        """Check a request's secret: None if it holds one, and else status 403, with nothing that tells of the study."""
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
    """Open an address by way of a page that only this user can read, as every user can see a command's arguments."""
    with tempfile.NamedTemporaryFile("w", prefix="rallyflow-", suffix=".html") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        page.flush()
        # In a thread, as the call waits for some browsers to end, and those would wait for the server.
        Thread(target=webbrowser.open, args=(Path(page.name).as_uri(),), daemon=True).start()
        yield


def _is_equal(given: str, secret: str) -> bool:
    """Compare in a time that does not tell how much of the secret was right."""
    return given.isascii() and secrets.compare_digest(given, secret)
