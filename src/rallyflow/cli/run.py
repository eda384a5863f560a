"""The command `rallyflow run`: Snakemake, with one progress display and a summary in place of its own output."""

import os
import runpy
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import IO, NoReturn

from rallyflow.cli.display import Display
from rallyflow.cli.summary import failure_lines, summary_lines
from rallyflow.sheets.editing import check_is_study
from rallyflow.study.call import observer
from rallyflow.study.checks import check_folder, check_space
from rallyflow.study.job import WATCHED
from rallyflow.study.packaged import SNAKEFILE

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--workflow-profile", "--executor", "-e")
"""Snakemake's options without one of which a run takes all of this machine's cores."""
LOG = Path("logs/snakemake.log")
LOG_LINES_SHOWN = 20
"""The number of lines from the end of Snakemake's log that are shown for a failure that was no job's."""
INTERRUPTED = 128 + signal.SIGINT
"""The exit code of `rallyflow run` after Ctrl-C or a request to end."""


def run(study: Path, arguments: list[str], verbose: bool = False) -> NoReturn:
    """Run Snakemake on a study with these `arguments` of its own, and end the process with its exit code."""
    check_is_study(study)
    check_folder(study)
    where = ["--logger=rallyflow", f"--snakefile={SNAKEFILE}", f"--directory={study.resolve()}"]
    cores = [] if any(argument.startswith(SETS_CORES) for argument in arguments) else ["--cores=all"]
    command = [*where, *cores, *(argument for argument in arguments if argument != "--verbose")]
    if verbose or "--verbose" in arguments:
        sys.exit(_run_calls(command, Display(None)))

    os.environ[WATCHED], began = "1", time.monotonic()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        with _stderr_into(output) as terminal:
            code = _run_calls(command, display := Display(terminal))
        output.seek(0)
        said = output.read()
    if code == INTERRUPTED:
        with chdir(study):
            notes = [note for call in display.calls for note in call.notes(study)]
        print(*notes, "Stopped. The same command goes on from here.", sep="\n", file=sys.stderr)
        sys.exit(code)
    if code:
        check_space(study)
    if isinstance(code, str) or not display.calls:  # A refusal, a dry run or a listing: what was said is the answer.
        print("" if isinstance(code, str) else said, end="", file=sys.stderr)
        sys.exit(code)

    with chdir(study):
        LOG.parent.mkdir(exist_ok=True)
        LOG.write_text(said, encoding="utf-8")
        print(*summary_lines(display, study, time.monotonic() - began, succeeded=not code), sep="\n", flush=True)
    if code:
        failures = failure_lines(display.calls[-1]) or said.splitlines()[-LOG_LINES_SHOWN:]
        print(*failures, f"Snakemake's own output is in {study / LOG}.", sep="\n", file=sys.stderr)
    sys.exit(code)


def _run_calls(arguments: list[str], display: Display) -> str | int | None:
    """Run Snakemake in this process, so that a kill reaches it. Returns its exit code, or its last message.

    It cannot change a summary's inputs once it has planned. So under --keep-going it is called again without the rows
    that failed, for the summaries and the report of the others.
    """
    display.watch(signal.SIGINT)
    observer.set(display)
    while True:
        sys.argv[1:], code, calls = arguments, None, len(display.calls)
        try:
            with display, suppress(KeyboardInterrupt):
                runpy.run_module("snakemake", run_name="__main__")
        except SystemExit as end:
            code = end.code
        if display.is_stopped:
            return INTERRUPTED
        if len(display.calls) == calls or not ((call := display.calls[-1]).keep_going and call.failed_rows):
            return code
        display.failed_rows |= call.failed_rows
        call.lock.release()


@contextmanager
def _stderr_into(file: IO[str]) -> Iterator[IO[str]]:
    """Send this process's standard error, and so its jobs', into a file. Gives the stream that it went to before."""
    sys.stderr.flush()
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as terminal:
        os.dup2(file.fileno(), 2)
        try:
            yield terminal
        finally:
            with suppress(OSError):
                sys.stderr.flush()
            os.dup2(terminal.fileno(), 2)
