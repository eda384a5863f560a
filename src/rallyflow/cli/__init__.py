"""The `rallyflow` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from rallyflow.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rallyflow", description="Tennis bounces and hits from video, and the physical plausibility of 3D poses."
    )
    parser.add_argument("--version", action="version", version=version("rallyflow"))
    commands = parser.add_subparsers(required=True, metavar="{init,run}")

    init = commands.add_parser("init", help="make a study of these files, or the demo; never overwrites")
    init.add_argument("study", metavar="STUDY", type=Path, help="the study's folder")
    init.add_argument("files", metavar="FILE", type=Path, nargs="*", default=[], help="videos and motion files")
    init.set_defaults(command=_init)

    run = commands.add_parser("run", help="run the workflow on a study")
    run.add_argument("study", metavar="STUDY", type=Path, help="the study's folder")
    run.add_argument("snakemake", nargs=argparse.REMAINDER, default=[], help="targets and options for Snakemake")
    run.set_defaults(command=_run)
    return parser


def _init(options: argparse.Namespace) -> None:
    from rallyflow.study.creation import create_study

    for line in create_study(options.study, options.files):
        print(line)


def _run(options: argparse.Namespace) -> None:
    from rallyflow.cli.run import run

    run(options.study, options.snakemake)
