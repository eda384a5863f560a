"""Read text, JSON, YAML and NumPy files, with errors that name the file.

Each reader imports its library when it is called: every job is a new process, and most need only one of them.
"""

import json
import math
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from rallyflow.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import yaml

MAX_TEXT_GB = 1
"""The largest text file that is read, in gigabytes. A table of three hours of motion at 50 fps has half as much."""
MAX_ARRAYS_GB = 8
"""The largest array file that is read, in gigabytes once unpacked: half of a good laptop's memory."""
MAX_YAML_VALUES = 100_000
"""The most values in a YAML file, with aliases expanded. A config has about 100; aliases can stand for billions."""
MAX_YAML_DEPTH = 50
"""The deepest nesting that a YAML file may have, in levels. A config has three."""

ZIP_SIGNATURE = b"PK\x03\x04"
NPY_SIGNATURE = b"\x93NUMPY"
TOO_DEEP = "is nested too deeply to be read. Check that it is the right file."


def read_bytes(path: Path, count: int = -1, max_gb: int = MAX_TEXT_GB) -> bytes:
    """The first `count` bytes of a file, or all of them."""
    try:
        check_size(path, path.stat().st_size, max_gb)
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with Unix line ends.

    UnicodeDammit obeys a byte-order mark and then tries the encodings in order, so valid UTF-8 is never misread.
    Statistical detectors do misread it in short files.
    """
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: is not text. Check that it is the right file, and save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> Any:
    """The content of a JSON file. A repeated key, or a number too large for a float, is refused."""
    text = read_text(path)

    def parse_number(kind: type, literal: str) -> Any:
        if math.isinf(float(literal)):
            line = text.count("\n", 0, text.find(literal)) + 1
            raise InputError(f"{path}, line {line}: the number {literal[:20]} is too large. Mend it.")
        return kind(literal)

    def parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content = dict(pairs)
        if len(content) < len(pairs):
            [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
            first, second = [f"{value!r:.40}" for key, value in pairs if key == repeated][:2]
            raise InputError(f"{path}: the key '{repeated}' stands twice, with {first} and {second}. Keep one.")
        return content

    try:
        return json.loads(
            text,
            object_pairs_hook=parse_object,
            parse_float=partial(parse_number, float),
            parse_int=partial(parse_number, int),
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}). Mend that line.") from error
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """The content of a YAML file; None if it is empty. With `as_text`, scalars such as `no` and `007` stay text."""
    import yaml

    text = read_text(path)
    try:
        loader = yaml.BaseLoader(text) if as_text else yaml.SafeLoader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_yaml(path, root)
        return loader.construct_document(root)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None
    # ValueError, LookupError and AttributeError come from a bad date or tag.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: is not valid YAML. Mend this:\n{error}") from error


def _check_yaml(path: Path, root: "yaml.Node") -> None:
    """Refuse a YAML file with a repeated key, of which PyYAML keeps the last, or aliases that expand without bound."""
    import yaml

    pending = [(root, 0)]
    values = 0
    while pending:
        node, depth = pending.pop()
        if depth > MAX_YAML_DEPTH:
            raise InputError(f"{path}: {TOO_DEEP}")
        if values > MAX_YAML_VALUES:
            raise InputError(f"{path}: holds over {MAX_YAML_VALUES:,} values with its aliases written out. Use fewer.")
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
            _check_yaml_keys(path, [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        values += len(children)
        pending += [(child, depth + 1) for child in children]


def _check_yaml_keys(path: Path, keys: list["yaml.ScalarNode"]) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        line = key.start_mark.line + 1
        if key.value in lines and key.value != "<<":
            raise InputError(
                f"{path}, lines {lines[key.value]} and {line}: the key '{key.value}' stands twice. Join the two."
            )
        lines[key.value] = line


def read_arrays(path: Path) -> dict[str, "np.ndarray"]:
    """The arrays of an .npz file by name, or that of an .npy file under "array". Nothing is ever unpickled."""
    try:
        size = path.stat().st_size
        check_size(path, size, MAX_ARRAYS_GB)
        with path.open("rb") as file:
            if not file.peek().startswith(b"PK"):
                return {"array": _read_array(path, file, size)}
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                check_size(path, sum(member.file_size for member in members), MAX_ARRAYS_GB)
                return {
                    member.filename.removesuffix(".npy"): _read_array(path, archive.open(member), member.file_size)
                    for member in members
                }
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any of a dozen errors of zipfile, zlib and NumPy's header parser.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"{path}: cannot be read as a NumPy file ({cause}). Export it again.") from error


def _read_array(path: Path, file: IO[bytes], size: int) -> "np.ndarray":
    """The array in an open .npy file of `size` bytes. NumPy would allocate whatever the header claims."""
    from numpy.lib import format as npy

    if size == 0:
        raise EOFError("it is empty")
    is_numpy = file.read(len(NPY_SIGNATURE)) == NPY_SIGNATURE
    file.seek(0)
    if is_numpy:
        shape, _, dtype = read_array_header(file)
    if not is_numpy or dtype.hasobject:
        raise InputError(
            f"{path}: is pickled or is no NumPy file, and opening a pickle can run code. If you trust it, "
            "convert it with: numpy.save('plain.npy', numpy.load(FILE, allow_pickle=True).astype(float))"
        )
    claimed = math.prod(shape) * max(dtype.itemsize, 1)
    if claimed > size:
        raise EOFError(f"its header claims {claimed:,} bytes, and it holds {size:,}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_array_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, "np.dtype"]:
    """The shape of the array in an open .npy file, whether it is in Fortran's order, and its type."""
    from numpy.lib import format as npy

    return (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)


def check_size(path: Path, size: int, max_gb: int) -> None:
    """Refuse a file whose size in bytes, on disk or unpacked, is over `max_gb` gigabytes."""
    if (size_gb := size / 1e9) > max_gb:
        raise InputError(f"{path}: has {size_gb:.1f} GB, and the limit for its kind is {max_gb} GB. Split it.")
