"""The command `rallyflow train NETWORK`: make a set of weights. Each network has arguments of its own."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from rallyflow.errors import InputError

NETWORKS = {
    "ball": "the ball detector",
    "events": "the event network of rallyarb_plus",
    "lifter": "the network that lifts 2D keypoints to 3D joints",
    "people": "the person detector",
    "spotter": "the spotter's included weights",
    "strokes": "the network that tells a stroke from its swing",
}
"""The networks that `rallyflow train` makes, by name. Each has a module `rallyflow.training.NAME.command`."""


def train(network: str, arguments: Sequence[str]) -> None:
    """Train one of `NETWORKS`. Only its own code is imported, and only now, as torch takes seconds to load."""
    if find_spec("torch") is None:
        raise InputError("training needs torch. In rallyflow's folder, run: pip install '.[train]'")
    command = import_module(f"rallyflow.training.{network}.command")
    parser = argparse.ArgumentParser(f"rallyflow train {network}", description=command.__doc__)
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments))
