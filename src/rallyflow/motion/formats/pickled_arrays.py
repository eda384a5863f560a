"""How NumPy, PyTorch, SciPy and chumpy describe an array in a pickle, and the array that each description gives.

No description reaches those libraries' own unpickling, which trusts it. Each builder takes the arguments of a call and
the state that the pickle then gives its result, both as plain values.
"""

import math
import re
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from rallyflow.files import MAX_ARRAYS_GB

MAX_BYTES = MAX_ARRAYS_GB * 10**9
STORAGE_TYPES = {
    f"torch.{name}Storage": np.dtype(code)
    for name, code in {
        "Double": "<f8",
        "Float": "<f4",
        "Half": "<f2",
        "BFloat16": "<u2",
        "Bool": "?",
        "Long": "<i8",
        "Int": "<i4",
        "Short": "<i2",
        "Char": "i1",
        "Byte": "u1",
    }.items()
}
"""The NumPy type of a tensor's values, by the storage class of PyTorch that holds them."""


class Call:
    """An inert stand-in for a class or function that a pickle names, which records its arguments and state."""

    kind: ClassVar[str]
    on_state: ClassVar[Callable[[Any], Any]]
    arguments: tuple[Any, ...]
    items: list[tuple[Any, Any]]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        call = super().__new__(cls)
        call.arguments, call.items = arguments, []
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = type(self).on_state(state)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items.append((key, value))


def usual_name(module: str, name: str) -> str:
    """The canonical name of a class or function in a pickle, whichever module its library's version keeps it in."""
    module = {"__builtin__": "builtins", "copy_reg": "copyreg"}.get(module, module)
    return f"{re.sub(r'^(numpy|scipy.sparse)[.].*', lambda match: match[1], module)}.{name}"


def _dtype(arguments: tuple[Any, ...], state: tuple[Any, ...]) -> np.dtype:
    if not re.fullmatch(r"[biufSUO]\d{1,6}", arguments[0]):
        raise ValueError(f"an array is of the type {arguments[0]!r:.20}, and not of numbers or text")
    return np.dtype("O" if arguments[0].startswith("O") else arguments[0]).newbyteorder(state[1])


def _as_bytes(data: bytes | str) -> bytes:
    """An array's pickled data as bytes. Python 2 pickled bytes as text."""
    return data.encode("latin-1") if isinstance(data, str) else data


def _array(_: object, state: tuple[Any, ...]) -> np.ndarray:
    *_, shape, dtype, is_fortran, data = state
    if dtype.hasobject:
        return np.fromiter(data, object).reshape(shape)
    return _from_buffer((_as_bytes(data), dtype, shape, "F" if is_fortran else "C"), None)


def _from_buffer(arguments: tuple[Any, ...], _: object) -> np.ndarray:
    data, dtype, shape, order, *axes = arguments
    array = np.frombuffer(data, dtype).reshape(shape, order="F" if order == "F" else "C")
    return array.transpose(*axes) if axes and order == "K" else array


def _scalar(arguments: tuple[Any, ...], _: object) -> Any:
    dtype, data = arguments
    return np.frombuffer(_as_bytes(data), dtype).item() if dtype.itemsize else ""


def _tensor(arguments: tuple[Any, ...], _: object) -> np.ndarray:
    storage, offset, shape, strides, *_ = arguments
    if storage.dtype.kind not in "biuf":
        raise ValueError("a tensor holds no numbers")
    # The constructor refuses an offset or strides that reach outside the storage.
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, [n * storage.itemsize for n in strides])


def _compressed_rows(state: dict[str, Any], shape: tuple[int, int]) -> np.ndarray:
    """The dense array of a pickled SciPy matrix in compressed sparse row format."""
    if 8 * math.prod(shape) > MAX_BYTES or np.ptp(state["indptr"]) > len(state["data"]):
        raise ValueError("a sparse matrix is too large")
    matrix = np.zeros(shape)
    np.add.at(matrix, (np.repeat(np.arange(shape[0]), np.diff(state["indptr"])), state["indices"]), state["data"])
    return matrix


def _name_alone(*_: object) -> None:
    raise ValueError("it calls a class that only marks a type")


BUILDERS: dict[str, Callable[[Any, Any], Any]] = {
    "builtins.dict": lambda arguments, items: dict(*arguments) | dict(items),
    "builtins.list": lambda arguments, _: list(*arguments),
    "builtins.set": lambda arguments, _: list(*arguments),
    "builtins.bytes": lambda *_: b"",
    "builtins.object": _name_alone,
    "collections.OrderedDict": lambda arguments, items: dict(*arguments) | dict(items),
    "collections.defaultdict": lambda _, items: dict(items),
    "copyreg._reconstructor": lambda arguments, state: BUILDERS[arguments[0]]((), state),
    "_codecs.encode": lambda arguments, _: _as_bytes(arguments[0]),
    "numpy.dtype": _dtype,
    "numpy.ndarray": _name_alone,
    "numpy._reconstruct": _array,
    "numpy._frombuffer": _from_buffer,
    "numpy.scalar": _scalar,
    "torch.Size": lambda arguments, _: tuple(*arguments),
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda arguments, _: arguments[0],
    # The arrays of SMPL's model files.
    "scipy.sparse.csr_matrix": lambda _, state: _compressed_rows(state, state["_shape"]),
    "scipy.sparse.csc_matrix": lambda _, state: _compressed_rows(state, state["_shape"][::-1]).T,
    "chumpy.ch.Ch": lambda _, state: state["x"],
    "chumpy.reordering.Select": lambda _, state: state["a"].ravel()[state["idxs"]].reshape(state["preferred_shape"]),
}
"""The function that safely builds each kind of pickled value, by the canonical name of what the pickle calls."""
