"""Render the HTML report from its templates. Styles, scripts and figures are inside the page; videos lie beside it."""

import base64
import math
import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jinja2 import DictLoader, Environment, StrictUndefined

from rallyflow import tennis
from rallyflow.comparison.columns import COLUMNS, REAL_MOTION, REMARKS
from rallyflow.evaluation.bootstrap import MIN_CLIPS, MIN_CLIPS_TO_TELL, SIGNIFICANCE
from rallyflow.events.event import LABEL_NAMES
from rallyflow.report.clip import view_clip
from rallyflow.report.contents import Contents, MotionContents
from rallyflow.report.figures import comparison_charts, system_colours
from rallyflow.report.results import link, read_results, read_stored_json

TEMPLATES = (
    "page.html",
    "clip.html",
    "chart.html",
    "court.html",
    "controls.html",
    "links.html",
    "match.html",
    "summary.html",
    "systems.html",
    "loads.html",
    "methods.html",
    "motions.html",
    "motion_tables.html",
)
STATIC = ("base.css", "page.css", "match.css", "motions.css", "report.js")
MODULES = (
    *("body_scene.js", "body_view.js"),
    *("chunks.js", "clip_card.js", "clock.js", "dom.js", "event_list.js", "maps.js", "motion_card.js"),
    *("loads.js", "player.js", "plots.js", "sources.js", "stage.js", "tables.js", "timeline.js"),
    *("landings.js", "match_card.js", "match_run.js", "people.js", "playlist.js", "reel.js", "scoreboard.js"),
    *("send.js", "side_by_side.js", "units.js"),
)
"""The report's JavaScript modules. A page opened from disk may import no file, so each is embedded as a data URL."""
PACKAGES = (
    *("rallyflow", "snakemake", "numpy", "scipy", "torch", "onnxruntime"),
    *("av", "filterpy", "ai-edge-litert", "mujoco-core", "cma"),
)
"""The Python packages whose versions the report states, as they can change a result."""


def write_page(contents: Contents, annotations: Mapping[str, Path], path: Path) -> None:
    """Write the report, with the `annotations` of each clip that has any.

    The same results give the same bytes, whenever and wherever the study is run.
    """
    ignore_tags = contents.config["matching"]["ignore_tags"]
    tables = {name: read_results(table) for name, table in contents.files.items()}
    scores = tables.get("scores", [])
    template = _environment(contents.is_shared).get_template("page.html")
    page = template.render(
        contents=contents,
        clips=[view_clip(clip, annotations.get(clip.name), ignore_tags, contents.is_shared) for clip in contents.clips],
        motions=[_view_motion(motion) for motion in contents.motions],
        tables=tables,
        charts=comparison_charts(scores, tables.get("sweep", []), tables.get("offsets", [])),
        colours=system_colours(scores),
        warnings=contents.warnings,
        modules={name.removesuffix(".js"): _as_address(_read("static", name)) for name in MODULES},
        versions=_versions(),
        settings=yaml.safe_dump(contents.config, sort_keys=False, allow_unicode=True),
    )
    path.write_text(page, encoding="utf-8")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def _view_motion(motion: MotionContents) -> dict[str, Any]:
    metrics = read_stored_json(motion.files["metrics"])
    return {"source": motion, "metrics": metrics, "warnings": motion.warnings}


def _read(folder: str, name: str) -> str:
    return (files("rallyflow.report") / folder / name).read_text(encoding="utf-8")


def _as_address(module: str) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(module.encode()).decode()}"


def _environment(is_shared: bool) -> Environment:
    folders = {"templates": TEMPLATES, "static": STATIC}
    loader = DictLoader({name: _read(folder, name) for folder, names in folders.items() for name in names})
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": _number, "f1": _f1, "clock": _clock, "link": link}
    environment.tests["given"] = _is_given
    environment.globals |= {"LABELS": LABEL_NAMES, "court": tennis, "is_shared": is_shared}
    environment.globals |= {
        "COLUMNS": COLUMNS,
        "REMARKS": REMARKS,
        "REAL_MOTION": REAL_MOTION,
        "MIN_CLIPS": MIN_CLIPS,
        "MIN_CLIPS_TO_TELL": MIN_CLIPS_TO_TELL,
        "SIGNIFICANCE": SIGNIFICANCE,
    }
    return environment


def _is_given(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def _f1(scores: Mapping[str, Any]) -> float | None:
    """The F1 in a row of scores.csv. Where nothing was annotated or found it is None, as the file's 0 is no score."""
    return scores["f1"] if scores["tp"] + scores["fp"] + scores["fn"] else None


def _number(value: float | None, style: str = ".2f") -> str:
    return format(value, style) if _is_given(value) else "\N{EN DASH}"


def _clock(seconds: float) -> str:
    """Format a time in seconds as m:ss.s or h:mm:ss.s."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"
