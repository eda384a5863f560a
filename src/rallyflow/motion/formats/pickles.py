"""Pickles, and the files of NumPy, joblib and PyTorch that are made of them, read so that none of their code can run.

A pickle names functions for its reader to call. Here no name is ever imported: one of `pickled_arrays.BUILDERS` gets an
inert `Call` that only notes its arguments, and any other is refused. The arrays are then built from those notes.
"""

import bz2
import io
import lzma
import math
import pickle
import zipfile
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import MAX_ARRAYS_GB, NPY_SIGNATURE, check_size, read_array_header, read_bytes
from rallyflow.motion.formats.pickled_arrays import BUILDERS, MAX_BYTES, STORAGE_TYPES, Call, usual_name

DECOMPRESSORS: dict[bytes, Any] = {
    b"\x78": zlib.decompressobj,
    b"\x1f\x8b": lambda: zlib.decompressobj(zlib.MAX_WBITS | 16),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
    b"\x5d\x00\x00": lzma.LZMADecompressor,
}
"""By a file's first bytes, the decompressor for each of joblib's compression formats but LZ4."""
TORCH_SIGNATURE = 0x1950A86A20F9469CFC6C
"""The magic number that begins PyTorch's legacy file format, which it still uses for a tensor pickled alone."""
JOBLIB_ARRAY = "joblib.numpy_pickle.NumpyArrayWrapper"
PICKLED_STORAGE = "torch.storage._load_from_bytes"


def read_plain(path: Path) -> Any:
    """The content of a NumPy file, a pickle, a joblib file or a PyTorch file, as arrays and plain containers."""
    content = read_bytes(path, max_gb=MAX_ARRAYS_GB)
    try:
        return _read_archive(path, content) if content.startswith(b"PK") else _read_stream(path, content)
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any of a dozen errors of pickle, zipfile, zlib and NumPy.
        cause = f"{error!s:.100}" if content else "it is empty"
        raise InputError(f"{path}: cannot be read as a file of arrays ({cause}). Export it again.") from error


def _read_archive(path: Path, content: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()), MAX_ARRAYS_GB)
        members = {name: archive.read(name) for name in archive.namelist()}
    if not (pickles := [name for name in members if name.endswith("/data.pkl")]):
        return {name.removesuffix(".npy"): _read_stream(path, member) for name, member in members.items()}
    reader = _Reader(path, members[pickles[0]])
    calls = reader.next_pickle()
    reader.storages = {key: members[f"{pickles[0].removesuffix('.pkl')}/{key}"] for key in reader.storage_types}
    return reader.built(calls)


def _read_stream(path: Path, content: bytes) -> Any:
    for signature, decompressor in DECOMPRESSORS.items():
        if content.startswith(signature):
            content = decompressor().decompress(content, MAX_BYTES + 1)
            check_size(path, len(content), MAX_ARRAYS_GB)
            break
    reader = _Reader(path, content)
    if content.startswith(NPY_SIGNATURE):
        return reader.raw_array(*read_array_header(reader.stream))
    calls = reader.next_pickle()
    return reader.built(reader.older_torch_file() if calls == TORCH_SIGNATURE else calls)


class _Unpickler(pickle.Unpickler):
    def __init__(self, reader: "_Reader") -> None:
        # With no `peek`, pickle reads no further than it has got, and so leaves joblib's arrays in the stream.
        stream: Any = SimpleNamespace(read=reader.stream.read, readline=reader.stream.readline)
        super().__init__(stream, encoding="latin1")
        self.reader = reader

    def find_class(self, module: str, name: str) -> type[Call]:
        kind = usual_name(module, name)
        if kind not in (*BUILDERS, *STORAGE_TYPES, JOBLIB_ARRAY, PICKLED_STORAGE):
            raise InputError(
                f"{self.reader.path}: is a pickle that calls {f'{module}.{name}'!r:.80}, and only arrays and plain "
                "containers are read. Nothing in it was run. Save its arrays alone, as numpy.savez does."
            )
        on_state = self.reader.joblib_array if kind == JOBLIB_ARRAY else lambda state: state
        return type("Call", (Call,), {"kind": kind, "on_state": staticmethod(on_state)})

    def persistent_load(self, reference: Any) -> Call:
        _, storage, key, *_ = reference
        self.reader.storage_types[key] = STORAGE_TYPES[storage.kind]
        return storage(key)


class _Reader:
    """A reader of one stream of pickles, and of the raw array data between them, that runs none of their code."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.stream = path, io.BytesIO(content)
        self.storages: dict[str, bytes] = {}
        self.storage_types: dict[str, np.dtype] = {}
        # A pickle may refer to one thing many times, so that a few lines stand for billions of values.
        self._values_left, self._bytes = 10 * len(content) + 100_000, 0

    def next_pickle(self) -> Any:
        return _Unpickler(self).load()

    def older_torch_file(self) -> Any:
        _version, _machine, calls = (self.next_pickle() for _ in range(3))
        for key in self.next_pickle():
            size = int.from_bytes(self.stream.read(8), "little")
            self.storages[key] = _read_exactly(self.stream, size * self.storage_types[key].itemsize)
        return calls

    def joblib_array(self, state: dict[str, Any]) -> np.ndarray:
        """Read the raw array that follows its pickled description in a joblib file."""
        dtype = self.built(state["dtype"])
        if state.get("numpy_array_alignment_bytes") and not dtype.hasobject:
            self.stream.read(self.stream.read(1)[0])
        return self.raw_array(self.built(state["shape"]), state["order"] == "F", dtype)

    def raw_array(self, shape: tuple[int, ...], is_fortran: bool, dtype: np.dtype) -> np.ndarray:
        if dtype.hasobject:
            return self.built(self.next_pickle())
        data = _read_exactly(self.stream, math.prod(shape) * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C")

    def built(self, value: Any) -> Any:
        """An unpickled value, with each inert `Call` in it replaced by the array or container that it stands for."""
        self._values_left -= 1
        if self._values_left < 0:
            raise ValueError("it repeats its parts without bound")
        if isinstance(value, dict):
            return {self.built(key): self.built(item) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            items = [self.built(item) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        if isinstance(value, Call):
            value = self._result_of(value)
        self._bytes += len(value) if isinstance(value, str | bytes) else getattr(value, "nbytes", 0)
        check_size(self.path, self._bytes, MAX_ARRAYS_GB)
        return value.kind if isinstance(value, type) and issubclass(value, Call) else value

    def _result_of(self, call: Call) -> Any:
        if call.kind == JOBLIB_ARRAY:
            return call.state
        if call.kind == PICKLED_STORAGE:
            return _read_stream(self.path, self.built(call.arguments[0]))
        if call.kind in STORAGE_TYPES:
            values = np.frombuffer(self.storages[call.arguments[0]], STORAGE_TYPES[call.kind])
            return (values.astype(np.uint32) << 16).view(np.float32) if "BFloat16" in call.kind else values
        return BUILDERS[call.kind](*self.built((call.arguments, call.state or call.items)))


def _read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) != size:
        raise EOFError(f"its header claims {size:,} bytes, and it holds {len(data):,}")
    return data
