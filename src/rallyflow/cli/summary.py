"""What `rallyflow run` says at its end: what was made, the headline numbers, the warnings and the failures."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import median

from rallyflow.cli.display import Display, duration
from rallyflow.files import read_json
from rallyflow.physics.verdicts import OUTSIDE, PLAUSIBLE, SHARES
from rallyflow.study import outputs
from rallyflow.study.call import Call
from rallyflow.study.provenance import recorded_warnings
from rallyflow.study.systems import systems_of
from rallyflow.tables import Row, read_table

MOST_NAMED = 3
"""The most clips or motions that one line of a run's summary names. Further ones are counted."""
MOST_LINES = 10
"""The most lines of warnings, and of motions, in a run's summary. The report has them all."""


def summary_lines(display: Display, study: Path, seconds: float, succeeded: bool) -> Iterator[str]:
    """The lines of a run's summary, from the working directory's results. `study` is that folder as it was named."""
    call = display.calls[-1]
    jobs = (job for job in call.plan.jobs if job not in call.unfinished)
    current = {path for job in jobs for path in job.outputs if Path(path).exists()}
    yield _made(display, seconds, succeeded)
    yield from dict.fromkeys(note for each in display.calls for note in each.notes(study))
    yield from _events(call, current)
    if outputs.SCORE_TABLES["scores"] in current:
        yield from _scores(_rows(outputs.SCORE_TABLES["scores"]))
    yield from _motions(call, current)
    if outputs.PLAUSIBILITY_TABLES["by_method"] in current:
        yield from _methods(_rows(outputs.PLAUSIBILITY_TABLES["by_method"]))
    yield from _warnings(call, current)
    if outputs.REPORT in current:
        yield f"Report: {study / outputs.REPORT}"


def failure_lines(call: Call) -> list[str]:
    lines = [f"Not done: {failure}" for failure in call.failures]
    if lines and not call.keep_going:
        lines.append("With --keep-going, the other rows run and get a report.")
    return lines


def _made(display: Display, seconds: float, succeeded: bool) -> str:
    if succeeded and not display.done:
        return "Nothing to be done: the results are up to date."
    done = {job for call in display.calls for job in call.due if job not in call.unfinished}
    rows = {(kind, row.get(kind)) for job in done for row in job.rows for kind in ("clip", "motion")}
    counts = Counter(kind for kind, name in rows if name)
    parts = [_count(counts[kind], kind) for kind in ("clip", "motion") if counts[kind]]
    subject = f", for {' and '.join(parts)}" if parts else ""
    return f"Finished {_count(len(display.done), 'job')} in {duration(seconds)}{subject}."


def _events(call: Call, current: Collection[str]) -> Iterator[str]:
    """A line that counts the bounces and hits by each clip's first system, which is the one that the report draws."""
    firsts = ((clip.clip, system) for clip in call.study.clips for system in systems_of(call.study, clip)[:1])
    files = [path for clip, system in firsts if (path := outputs.EVENTS.format(clip=clip, system=system)) in current]
    if files:
        labels = Counter(event["label"] for path in files for event in read_json(Path(path))["events"])
        yield f"Found {_count(labels['B'], 'bounce')} and {_count(labels['H'], 'hit')} in {_count(len(files), 'clip')}."


def _scores(rows: Sequence[Row]) -> Iterator[str]:
    pooled = {(row.text("system"), row.text("label")): row for row in rows if row.text("group_by") == "all"}
    for system in dict.fromkeys(system for system, _ in pooled):
        if pooled[system, "hit"].number("f1") is None:
            yield f"  {system}: no F1, as a clip seems only partly annotated"
            continue
        yield f"  {system}: F1 {_f1(pooled[system, 'bounce'])} for bounces, {_f1(pooled[system, 'hit'])} for hits"


def _f1(row: Row) -> str:
    """The F1 in a row of scores.csv, as text. Where nothing was annotated or found, the file's 0 is no bad score."""
    return f"{row.number('f1'):.2f}" if any(row.number(count) for count in ("tp", "fp", "fn")) else "unknown"


def _motions(call: Call, current: Collection[str]) -> Iterator[str]:
    paths = {row.motion: outputs.METRICS.format(motion=row.motion) for row in call.study.motions}
    metrics = {name: read_json(Path(path)) for name, path in paths.items() if path in current}
    if not metrics:
        return
    verdicts = Counter(scores["verdict"] for scores in metrics.values())
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in SHARES if verdicts[verdict])
    is_simulated = outputs.is_simulated(call.study)
    yield f"{'Simulated' if is_simulated else 'Checked'} {_count(len(metrics), 'motion')}: {counts}."
    if len(metrics) > MOST_NAMED:
        if within := [scores for scores in metrics.values() if is_simulated and scores["verdict"] != OUTSIDE]:
            distance = median(scores["cd_mm"] for scores in within)
            stable = sum(scores["psd"] for scores in within) / sum(scores["frames"] for scores in within)
            apart = f", without those {OUTSIDE}" if verdicts[OUTSIDE] else ""
            yield f"  median CD {distance:.0f} mm, stable for {stable:.0%} of all frames{apart}"
        metrics = {name: scores for name, scores in metrics.items() if scores["verdict"] != PLAUSIBLE}
    for name, scores in list(metrics.items())[:MOST_LINES]:
        figures = " (CD {cd_mm:.0f} mm, stable for {psd} of {frames} frames)".format_map(scores) if is_simulated else ""
        yield f"  {name}: {scores['verdict']}{figures}. {scores['reason']}"
    if len(metrics) > MOST_LINES:
        yield f"  The report has the reasons for {len(metrics) - MOST_LINES} more."


def _methods(rows: Sequence[Row]) -> Iterator[str]:
    standings = [
        f"{row.text('method')} ({standing})" for row in rows if (standing := row.text("rank") or row.text("remark"))
    ]
    if len(standings) > 1:
        yield f"Methods, with their ranks: {', '.join(standings)}."


def _warnings(call: Call, current: Collection[str]) -> Iterator[str]:
    """The summary's lines of warnings, each once with its clips or motions, also for results that were up to date."""
    rows_by_warning: dict[str, dict[str, None]] = {message: {} for message in call.study.warnings}
    tasks = (pair for job in call.plan.jobs for pair in zip(job.tasks, job.rows, strict=True))
    for result, wildcards in sorted((next(iter(task.outputs.values())), row) for task, row in tasks):
        row = wildcards.get("clip") or wildcards.get("motion")
        for message in recorded_warnings([result] if result in current else []):
            rows_by_warning.setdefault(message, {}).update({row: None} if row else {})
    for message, rows in list(rows_by_warning.items())[:MOST_LINES]:
        others = f" and {len(rows) - MOST_NAMED} more" if len(rows) > MOST_NAMED else ""
        yield f"Warning{', ' if rows else ''}{', '.join(list(rows)[:MOST_NAMED])}{others}: {message}"
    if len(rows_by_warning) > MOST_LINES:
        yield f"The report has {_count(len(rows_by_warning) - MOST_LINES, 'more warning')}."


def _rows(path: str) -> list[Row]:
    return read_table(Path(path), lambda columns: True, "its columns").rows


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
