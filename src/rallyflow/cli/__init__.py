"""The `rallyflow` command line: its subcommands and their arguments."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from rallyflow.cli.train import NETWORKS, train
from rallyflow.errors import InputError

MOTION_OPTIONS = {
    "fps": "frames a second, for files that do not state it",
    "skeleton": "the joints' layout, such as smpl22, or a YAML joint map",
    "units": "m, cm, mm, in, or the metres in one unit",
    "up": "z, y, x, -z, -y, -x or auto",
    "method": "any text; scores are also averaged by it",
    "reference": "the method that is the ground truth; motions are paired with it by their files' names",
}
"""The help of each option of `rallyflow init` and `add` that fills the column of its name in the motions' sheet."""
CUT_OPTIONS = {
    "set": "the set's number",
    "player": "who made the last shot",
    "stroke": "the last shot: serve, forehand, backhand, volley or smash",
    "ending": "ace, double-fault, winner, error, unforced-error, forced-error, net, out or unfinished",
    "winner": "who won the point",
    "server": "who served",
    "stake": "break-point or set-point",
    "points": "their numbers in points.csv, such as 3,7-9",
    "rallies": "their numbers in shots.csv, for practice",
}
"""The help of each option of `rallyflow cut`. All but the last two filter points by one of their tags."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. A fault that the user can mend ends it with one sentence, and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # A file's name or an id need not fit the terminal's encoding.
    options = _parse(list(sys.argv[1:] if arguments is None else arguments))
    try:
        options.command(options)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="rallyflow", description="Tennis bounces and hits from video, and the physical plausibility of 3D poses."
    )
    parser.add_argument("--version", action="version", version=version("rallyflow"))
    commands = parser.add_subparsers(required=True, metavar="{init,add,run,review,cut,train}")
    init = commands.add_parser("init", help="make a study of these files and folders, or the demo; never overwrites")
    add = commands.add_parser("add", help="add files and folders to a study; keeps every row and cell that is there")
    run = commands.add_parser("run", help="bring a study's results up to date")
    review = commands.add_parser("review", help="see the report, and correct points and events, in the browser")
    cut = commands.add_parser("cut", help="make a short video of chosen points, with the score on it")
    for command, action in ((init, _init), (add, _add), (run, _run), (review, _review), (cut, _cut)):
        command.add_argument("study", metavar="STUDY", type=Path, help="the study's folder")
        command.set_defaults(command=action)
    _add_file_arguments(init, nargs="*")
    _add_file_arguments(add, nargs="+")
    run.add_argument("--verbose", action="store_true", help="show Snakemake's own output in place of the summary")
    run.add_argument(
        "snakemake",
        nargs=argparse.REMAINDER,
        default=[],
        help="targets and options for Snakemake, such as --dry-run or --keep-going",
    )
    review.add_argument("--port", type=_port, help="by default 8731, or any free one where that is taken")
    review.add_argument("--no-browser", action="store_true", help="only print the address")
    _add_cut_arguments(cut)
    _add_train_arguments(commands.add_parser("train", help="make a set of weights for one of the networks"))
    if arguments[:1] in (["init"], ["add"], ["cut"]):
        # Only a command's own parser lets options stand between the paths.
        return commands.choices[arguments[0]].parse_intermixed_args(_join_axis(arguments[1:]))
    return parser.parse_args(arguments)


def _add_file_arguments(command: argparse.ArgumentParser, nargs: str) -> None:
    paths = "videos, motion files, and folders to search for them"
    command.add_argument("paths", metavar="PATH", type=Path, nargs=nargs, default=[], help=paths)
    group = command.add_argument_group("columns of the new motions")
    for column, meaning in MOTION_OPTIONS.items():
        group.add_argument(f"--{column}", help=meaning)


def _add_cut_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("clip", metavar="CLIP", nargs="?", help="needed where the study has several")
    command.add_argument("--output", "-o", type=Path, help="a new .mp4 file; by default one in the study's cuts/")
    group = command.add_argument_group("the points to show; all that are given must fit")
    for name, meaning in CUT_OPTIONS.items():
        group.add_argument(f"--{name}", help=meaning)


def _add_train_arguments(command: argparse.ArgumentParser) -> None:
    networks = "; ".join(f"{name}: {what}" for name, what in NETWORKS.items())
    command.add_argument("network", metavar="NETWORK", choices=NETWORKS, help=networks)
    own = "the network's own arguments, which --help after its name lists"
    command.add_argument("arguments", nargs=argparse.REMAINDER, default=[], help=own).required = False
    command.set_defaults(command=lambda options: train(options.network, options.arguments))


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def _join_axis(arguments: list[str]) -> list[str]:
    """Write `--up -y` as `--up=-y`, since argparse takes a lone -y for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["--up"]:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _declared(options: argparse.Namespace) -> dict[str, str | None]:
    return {column: getattr(options, column) for column in MOTION_OPTIONS}


# Each command imports its own code, so that none waits for another's libraries to load.
def _init(options: argparse.Namespace) -> None:
    from rallyflow.cli.creation import create_study

    _show(create_study(options.study, options.paths, _declared(options)))


def _add(options: argparse.Namespace) -> None:
    from rallyflow.cli.creation import add_to_study

    _show(add_to_study(options.study, options.paths, _declared(options)))


def _run(options: argparse.Namespace) -> None:
    from rallyflow.cli.run import run

    run(options.study, options.snakemake, options.verbose)


def _review(options: argparse.Namespace) -> None:
    from rallyflow.review.server import serve

    serve(options.study, options.port, opens_browser=not options.no_browser)


def _cut(options: argparse.Namespace) -> None:
    from rallyflow.cli.cut import cut

    wanted = {name: value for name in CUT_OPTIONS if (value := getattr(options, name)) is not None}
    print(cut(options.study, options.clip, wanted, options.output))


def _show(lines: Sequence[str]) -> None:
    for line in lines:
        print(line)
