"""The command `rallyflow review`: serve one study's editor and report to the browser of the user who started it."""

import logging
import os
import secrets
import signal
import socket
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, jsonify, render_template, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from rallyflow.errors import InputError
from rallyflow.review.access import Access, opened_in_browser
from rallyflow.review.routes import routes
from rallyflow.review.store import ChangedElsewhereError, UnreadableError
from rallyflow.review.workbench import Workbench
from rallyflow.sheets.editing import check_is_study
from rallyflow.study.provenance import short_hash

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8731
"""The port that the editor's server tries first. It is fixed, as a browser keeps unsaved changes by port."""
MAX_REQUEST_BYTES = 50_000_000
"""The largest body of a request to the editor's server, in bytes: ten times that of twelve hours of events."""
OWN_PAGES = "default-src 'self'; script-src 'self' 'nonce-{}'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
"""The Content-Security-Policy of the editor's pages, with a place for the nonce of their import map."""
STUDY_PAGES = "sandbox allow-scripts allow-downloads"
"""The Content-Security-Policy of a study's files, which may come from anyone. Sandboxed, they can change nothing."""


def serve(study: Path, port: int | None, opens_browser: bool) -> None:
    """Serve a study's report and editor on this machine, and print their secret address. Runs until interrupted."""
    check_is_study(study)
    os.chdir(study)
    workbench, access = Workbench(), Access()
    _ = workbench.study  # A fault in the config or a sheet is said here, and not only on the page.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(port) as listener:
        server = make_server(LOOPBACK, 0, create_app(workbench, access), threaded=True, fd=listener.fileno())
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={access.token}"
        print(f"Reviewing {study} at {address}")
        print("Whoever has this address gets in. Every change is saved at once. Ctrl+C ends this.", flush=True)
        with opened_in_browser(address) if opens_browser else nullcontext():
            server.serve_forever()
    workbench.rerun.stop()


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used ({cause}). Give another, or leave out --port.") from error


def create_app(workbench: Workbench, access: Access) -> Flask:
    """The web app of the study in the working directory. It answers only those who hold a secret of `access`."""
    app = Flask("rallyflow.review")
    # Another site can have its own name lead here, and would then count as of our origin.
    app.config |= {"TRUSTED_HOSTS": [LOOPBACK, "localhost"], "MAX_CONTENT_LENGTH": MAX_REQUEST_BYTES}
    app.extensions |= {"workbench": workbench, "access": access}
    app.jinja_env.globals |= {"study_name": Path.cwd().name, "study_id": (study_id := short_hash(bytes(Path.cwd())))}
    app.register_blueprint(routes)
    app.before_request(access.admit)

    @app.before_request
    def accept_changes_only_from_our_page() -> None:
        g.nonce = secrets.token_urlsafe()
        if request.method not in ("GET", "HEAD") and request.origin != request.host_url.removesuffix("/"):
            abort(403, "Changes are taken only from the editor's own page.")
        stated = request.headers.get("X-Study")
        if stated != study_id and (stated or request.method not in ("GET", "HEAD")):
            abort(403, "This page is of another study than the one that is served here. Start rallyflow review on it.")

    @app.after_request
    def confine(response: Response) -> Response:
        is_studys_file = request.endpoint == "routes.result" and response.status_code < 400
        policy = STUDY_PAGES if is_studys_file else OWN_PAGES.format(g.get("nonce"))
        response.headers.update({"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"})
        response.headers["Referrer-Policy"] = "no-referrer"
        response.cache_control.no_cache = True
        return response

    app.register_error_handler(InputError, lambda error: _refuse(str(error), 409))
    app.register_error_handler(
        OSError, lambda error: _refuse(f"{error.filename or 'The study'}: {error.strerror}.", 409)
    )
    app.register_error_handler(ValidationError, lambda error: _refuse("The change is not valid.", 400))
    app.register_error_handler(ChangedElsewhereError, lambda error: _refuse("It was changed elsewhere.", 412))
    app.register_error_handler(UnreadableError, lambda error: _refuse(str(error), 422))
    app.register_error_handler(HTTPException, lambda error: _refuse(error.description, error.code))
    return app


def _refuse(message: str, status: int) -> tuple[Any, int]:
    """The response to a failed request: a page for a person who has followed a link, and JSON for our scripts."""
    if request.endpoint in ("routes.index", "routes.editor", "routes.points", "routes.result"):
        return render_template("refusal.html", message=message), status
    return jsonify(error=message), status
