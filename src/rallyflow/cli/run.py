"""The command `rallyflow run`: Snakemake, with one progress display and a summary in place of its own output."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import IO, NoReturn

from rallyflow.cli.display import Display
from rallyflow.cli.summary import failure_lines, summary_lines
from rallyflow.errors import InputError
from rallyflow.study.call import check_writable, observer
from rallyflow.study.job import WATCHED
from rallyflow.study.packaged import SNAKEFILE

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--workflow-profile", "--executor", "-e")
"""Without one of these, a run takes all of this machine's cores."""
LOG = Path("logs/snakemake.log")
LOG_LINES_SHOWN = 20
"""From the log's end, for a failure that was no job's."""


def run(study: Path, arguments: list[str], verbose: bool = False) -> NoReturn:
    """Ends the process with Snakemake's exit code. The `arguments` are Snakemake's."""
    if not (study / "config").is_dir():
        raise InputError(f"{study}: is not a study, as it has no config folder. Make one with rallyflow init.")
    check_writable(study)
    where = [f"--snakefile={SNAKEFILE}", f"--directory={study.resolve()}"]
    cores = [] if any(argument.startswith(SETS_CORES) for argument in arguments) else ["--cores=all"]
    command = [*where, *cores, *(argument for argument in arguments if argument != "--verbose")]
    if verbose or "--verbose" in arguments:
        sys.exit(_snakemake(command))

    os.environ[WATCHED] = "1"
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        with _stderr_into(output) as terminal, Display(terminal) as display:
            observer.set(display)
            code = _snakemake(command)
        output.seek(0)
        said = output.read()
    if display.call is None:  # A dry run, a listing or a refusal: what Snakemake said is the answer.
        if not isinstance(code, str):
            print(said, end="", file=sys.stderr)
        sys.exit(code)

    with chdir(study):
        with suppress(OSError):  # The disk may be full.
            LOG.parent.mkdir(exist_ok=True)
            LOG.write_text(said, encoding="utf-8")
        print(*summary_lines(display.call, study, display.elapsed_s, succeeded=not code), sep="\n", flush=True)
    if code:
        failures = failure_lines(display.call) or said.splitlines()[-LOG_LINES_SHOWN:]
        print(*failures, f"Snakemake's own output is in {study / LOG}.", sep="\n", file=sys.stderr)
    sys.exit(code)


def _snakemake(arguments: list[str]) -> str | int | None:
    """Its exit code, or the message that it ended with. It runs in this process, so that a kill reaches it."""
    from snakemake.cli import main

    try:
        main(arguments)
    except SystemExit as end:
        return end.code
    return 0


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
