"""Text, JSON and array files, with errors that name the file."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rallyflow.errors import InputError

MAX_TEXT_GB = 1
"""A table of three hours of motion at 50 fps has half as much."""
MAX_ARRAYS_GB = 8


def read_text(path: Path) -> str:
    try:
        _check_size(path, MAX_TEXT_GB)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in a spreadsheet).") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}). Mend that line.") from error


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML. Mend this:\n{error}") from error


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays of an .npz file by name, or that of an .npy file under "array". Nothing is ever unpickled."""
    try:
        _check_size(path, MAX_ARRAYS_GB)
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"array": loaded}
        with loaded:
            return dict(loaded)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{path}: is pickled or is no NumPy file, and opening a pickle can run code. If you trust it, "
                "convert it with: numpy.save('plain.npy', numpy.load(FILE, allow_pickle=True).astype(float))"
            ) from error
        raise InputError(f"{path}: cannot be read as a NumPy file ({error}). Export it again.") from error


def _check_size(path: Path, max_gb: int) -> None:
    if (size_gb := path.stat().st_size / 1e9) > max_gb:
        raise InputError(f"{path}: has {size_gb:.1f} GB, and the limit for its kind is {max_gb} GB. Split it.")
