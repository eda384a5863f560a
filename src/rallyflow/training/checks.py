"""Checks of a training command's arguments, so that a fault shows before the hours of training and not after."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from rallyflow.errors import InputError


def positive(text: str) -> int:
    """Parse a command-line argument as a whole number of 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def check_output(path: Path) -> None:
    """Refuse an output path that could not be written."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written. Name a file in a folder that exists, and that you may write to.")


def require_exporter() -> None:
    """Refuse to train a network that could not then be exported to ONNX."""
    if find_spec("onnxscript") is None:
        raise InputError("The network's export to ONNX needs onnxscript. Install it with: pip install onnxscript")
