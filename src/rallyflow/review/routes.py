"""The HTTP routes of the editor's server."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    jsonify,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask import send_from_directory as send_from
from pydantic import BaseModel
from werkzeug.local import LocalProxy
from werkzeug.wrappers import Response as AnyResponse

from rallyflow.errors import InputError
from rallyflow.match.points import Match
from rallyflow.match.teams import parse_teams
from rallyflow.report.match import MatchView
from rallyflow.report.playback import is_frame_exact
from rallyflow.report.results import link
from rallyflow.review.annotations import Annotations
from rallyflow.review.clip import result_of
from rallyflow.review.court import view_court, write_cells
from rallyflow.review.outdated import find_outdated
from rallyflow.review.rerun import is_scored, read_scores
from rallyflow.review.workbench import Workbench
from rallyflow.sheets.editing import set_clip_cells
from rallyflow.study import outputs
from rallyflow.study.provenance import RESULTS

SHARED = Path(str(files("rallyflow.report") / "static"))
"""The folder of the scripts and styles that the editor shares with the report, such as the player."""

routes = Blueprint("routes", __name__)
workbench = cast(Workbench, LocalProxy(lambda: current_app.extensions["workbench"]))


class CourtChange(BaseModel):
    """A request to change a clip's `court` cell in clips.tsv."""

    seen: str
    """A clip's `court` cell as the editor's page last read it, so that another's change is not overwritten."""
    cell: str
    """A clip's new `court` cell: four corners in pixels with any time after them, `none`, or empty."""


class Names(BaseModel):
    """A request to name a clip's players: those who begin at the near end, and at the far one."""

    near: str
    far: str


@routes.app_template_global()
def modules() -> dict[str, str]:
    """The URL of each script that the editor shares with the report, by the bare name under which it is imported."""
    return {path.stem: url_for("routes.shared", name=path.name) for path in sorted(SHARED.glob("*.js"))}


@routes.get("/")
def index() -> str:
    study = workbench.study
    clips = [_listed(clip) for clip in study.sheets.clips]
    return render_template(
        "index.html", clips=clips, left_out=study.sheets.refused, has_report=Path(outputs.REPORT).exists()
    )


def _listed(clip: str) -> dict[str, Any]:
    try:
        store, annotations = workbench.store(clip), workbench.annotations(clip)[1].annotations
    except InputError as error:
        return {"name": clip, "obstacle": str(error)}
    first, frames = store.clock.first_frame, len(store.clock.stamps)
    reviewed = sum(max(min(stop, first + frames) - max(start, first), 0) for start, stop in annotations.spans)
    match = Match.load(path) if (path := result_of(store.row, outputs.MATCH)) else Match()
    listed = {"name": clip, "seconds": frames / store.clock.fps, "share": reviewed / frames}
    return listed | {"annotations": annotations, "view": MatchView(match, ())}


@routes.get("/shared/<name>")
def shared(name: str) -> Response:
    return send_from(SHARED, name)


@routes.get("/results/<path:name>")
@routes.get("/sandbox/<results_key>/<path:name>")
def result(name: str, results_key: str = "") -> AnyResponse:
    """Serve a file of `results/`. An HTML page is redirected under the read-only key, for its relative links."""
    current_key = current_app.extensions["access"].results_key
    if name.endswith(".html") and results_key != current_key:
        return redirect(url_for("routes.result", results_key=current_key, name=name))
    if "\0" in name or not (RESULTS / name).resolve().is_relative_to(RESULTS.resolve()):
        abort(404)
    return send_from(RESULTS.resolve(), name)


@routes.route("/run", methods=["GET", "POST"])
def run() -> dict[str, Any]:
    if request.method == "POST":
        workbench.rerun.start()
    return workbench.rerun.state()


@routes.get("/scores")
def scores() -> dict[str, Any]:
    study = workbench.study
    return {
        "rows": read_scores(request.args.get("clip")),
        "areOld": not all(is_scored(study, row) for row in study.clips),
    }


@routes.get("/outdated")
@routes.get("/sandbox/<results_key>/outdated")
def outdated(results_key: str = "") -> Response:
    """Tell the page which of the user's corrections the study's results lack."""
    with workbench.lock:
        return jsonify(find_outdated(workbench.study))


@routes.after_request
def let_the_report_read(response: Response) -> Response:
    """Add the CORS header that lets the sandboxed report, whose origin is null, read replies to its keyed requests."""
    has_key = (request.view_args or {}).get("results_key") == current_app.extensions["access"].results_key
    if has_key and request.endpoint in ("routes.outdated", "routes.cut"):
        response.access_control_allow_origin = "null"
    return response


@routes.get("/sandbox/<results_key>/clips/<clip>/cut")
def cut(clip: str, results_key: str) -> dict[str, Any]:
    """Start or poll the encoding of a video of chosen points. It changes no file, so the report may ask for it."""
    return workbench.cutting(clip, set(request.args.getlist("start", float))).state


@routes.get("/sandbox/<results_key>/clips/<clip>/cut.mp4")
def cut_video(clip: str, results_key: str) -> Response:
    cutting = workbench.cutting(clip, set(request.args.getlist("start", float)))
    if not cutting.state["isReady"]:
        abort(404, "That video is not ready.")
    name = re.sub(r"[^\w ,&-]+", "_", request.args.get("name", clip))
    return send_file(cutting.path, "video/mp4", as_attachment=True, download_name=f"{name}.mp4")


@routes.get("/clips/<clip>/")
def editor(clip: str) -> str:
    workbench.results(clip)
    return render_template("editor.html", clip=clip)


@routes.get("/clips/<clip>/points")
def points(clip: str) -> str:
    workbench.results(clip)
    return render_template("points.html", clip=clip)


@routes.post("/clips/<clip>/match")
def match(clip: str) -> dict[str, Any]:
    """Reply with a clip's tennis match, decoded with the corrections in the request, which need not be saved yet."""
    results, lines = workbench.results(clip), workbench.study.config.court.lines
    annotations, clock = Annotations.model_validate_json(request.data), results.footage.clock
    return workbench.match(clip).view(annotations, clock, results.row, None if lines == "auto" else lines)


@routes.put("/clips/<clip>/players")
def save_players(clip: str) -> Response:
    names = Names.model_validate_json(request.data)
    cell = " ".join(f"{names.near} v {names.far}".split())
    try:
        parse_teams(cell)
    except ValueError as error:
        raise InputError(f"The names are not saved: {error}.") from error
    with workbench.changing():
        set_clip_cells(workbench.row(clip).clip, players=cell)
    return jsonify(None)


@routes.get("/clips/<clip>/facts")
def facts(clip: str) -> dict[str, Any]:
    try:
        workbench.check_saving(clip)
        obstacle = None
    except InputError as error:
        obstacle = str(error)
    results, copy = workbench.results(clip), workbench.proxy(clip)
    light_copy = (path := results.light_copy()) and f"/results/{link(str(path))}"
    playback = {"isFrameExact": is_frame_exact(copy.video), "hasProxy": copy.path.exists(), "lightCopy": light_copy}
    return results.facts(with_events="brief" not in request.args) | playback | {"obstacle": obstacle}


@routes.get("/clips/<clip>/annotations")
def annotations(clip: str) -> Response:
    if workbench.store(clip).version == request.args.get("unless"):
        return jsonify(None)
    version, reading = workbench.annotations(clip)
    content = {"version": version, "hasSpans": reading.has_spans, "warnings": reading.warnings}
    return jsonify(content | {"annotations": reading.annotations.model_dump(exclude_none=True)})


@routes.put("/clips/<clip>/annotations")
def save_annotations(clip: str) -> dict[str, Any]:
    changed = Annotations.model_validate_json(request.data)
    workbench.check_saving(clip)
    with workbench.changing():
        version, notes = workbench.store(clip).write(changed, seen=request.args.get("version", ""))
    return {"version": version, "notes": notes}


@routes.get("/clips/<clip>/court")
def court(clip: str) -> dict[str, Any]:
    with workbench.lock:
        results, frame = workbench.results(clip), request.args.get("frame", 0, type=int)
        return view_court(results.row, results.footage.clock, workbench.cameras(clip), frame)


@routes.put("/clips/<clip>/court")
def save_court(clip: str) -> Response:
    change = CourtChange.model_validate_json(request.data)
    with workbench.changing():
        write_cells(workbench.row(clip), change.seen, change.cell)
    return jsonify(None)


@routes.get("/clips/<clip>/drawing")
def drawing_header(clip: str) -> dict[str, Any]:
    """Reply with the header of a clip's overlay data, as the editor must not run a study's drawing.js."""
    return workbench.drawing(clip).header()


@routes.get("/clips/<clip>/drawing/<int(max=100000):number>")
def drawing_chunk(clip: str, number: int) -> Response:
    return jsonify(workbench.drawing(clip).chunk(number))


@routes.get("/clips/<clip>/video")
@routes.get("/sandbox/<results_key>/clips/<clip>/video")
def video(clip: str, results_key: str = "") -> Response:
    return send_file(workbench.proxy(clip).video.path, "video/mp4")


@routes.route("/clips/<clip>/proxy", methods=["GET", "POST"])
def proxy(clip: str) -> dict[str, Any]:
    copy = workbench.proxy(clip)
    if request.method == "POST":
        copy.start()
    return {"isReady": copy.path.exists(), "share": copy.share, "failure": copy.error}


@routes.get("/clips/<clip>/proxy.mp4")
def proxy_video(clip: str) -> Response:
    return send_file(workbench.proxy(clip).path.resolve())
