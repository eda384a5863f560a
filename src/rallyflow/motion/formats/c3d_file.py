"""The layout of a C3D file (c3d.org): a header, parameters in groups, and frames of points and analogue samples.

No library serves. ezc3d has no wheel for Linux on ARM, ends the process on a file that is cut off, and refuses those of
OptiTrack's Arena. The package `c3d` refuses more, and reads no rotations. The tests compare this reader with ezc3d.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.files import MAX_ARRAYS_GB, read_bytes

SIGNATURE = 0x50
"""The second byte of every C3D file."""
BLOCK = 512
"""The bytes in a block of a C3D file. Each section begins with one, and they are numbered from 1."""
INTEL, DEC, MIPS = 84, 85, 86
"""The codes by which a C3D file names the processor whose byte order and float format it uses."""
TEXT, BYTE, INTEGER, FLOAT = -1, 1, 2, 4
"""The codes of a C3D parameter's types, which are also its bytes for each value."""
MAX_WORD = 0xFFFF
"""The most frames that a C3D header can count. Later ones are counted in parameters, in one of several ways."""
RATE_DECIMALS = 4
"""The decimals to which a C3D frame rate is rounded. It is stored in 32 bits, which make 59.939999 of 59.94."""
ROTATION_VALUES = 17
"""The number of values that a C3D file stores for a segment's pose: a 4 by 4 matrix, and its reliability."""


@dataclass(frozen=True)
class C3DFile:
    path: Path
    content: bytes
    processor: int

    @classmethod
    def open(cls, path: Path) -> "C3DFile":
        content = read_bytes(path, max_gb=MAX_ARRAYS_GB)
        if content[1:2] != bytes([SIGNATURE]):
            raise InputError(f"{path}: does not start as a C3D file does. Export it again.")
        processor = content[(content[0] - 1) * BLOCK + 3 :][:1]
        if len(content) < BLOCK or not content[0] or not processor or processor[0] not in (INTEL, DEC, MIPS):
            raise InputError(f"{path}: is a C3D file that is damaged or cut off in its header. Export it again.")
        return cls(path, content, processor[0])

    def numbers(self, name: str) -> np.ndarray:
        """A C3D parameter's numbers, flattened, by a name such as "POINT:RATE"; empty if it is absent."""
        parts = [part.ravel() for part in self._continued(name) if part.dtype.kind != "U"]
        return np.concatenate([np.empty(0), *parts])

    def number(self, name: str, default: float) -> float:
        return next((float(value) for value in self.numbers(name) if np.isfinite(value)), default)

    def count(self, name: str, default: int) -> int:
        """A C3D parameter read as an unsigned count, though its 16 bits are stored as signed."""
        value = int(self.number(name, default))
        return value & MAX_WORD if value < 0 else value

    def texts(self, name: str) -> list[str]:
        return [text for part in self._continued(name) if part.dtype.kind == "U" for text in part.ravel().tolist()]

    def labels(self, group: str, size: int) -> tuple[str, ...]:
        return tuple([*self.texts(f"{group}:LABELS"), *[""] * size][:size])

    @cached_property
    def fps(self) -> float:
        return round(self.number("POINT:RATE", 0) or self._header_float(word=10), RATE_DECIMALS)

    @cached_property
    def start_s(self) -> float:
        """The time in seconds of a C3D file's first frame. The capture's frame 1 is at 0."""
        first, long_first = self._header_word(3), self._long_word("TRIAL:ACTUAL_START_FIELD")
        if long_first > MAX_WORD and first in (MAX_WORD, long_first & MAX_WORD):
            first = long_first
        return max(first - 1, 0) / self.fps if self.fps > 0 else 0.0

    @cached_property
    def points(self) -> np.ndarray:
        """(frames, points, 3) the markers' positions in the file's unit, with NaN where one is hidden."""
        values = self._frames[:, : 4 * self._point_count].reshape(len(self._frames), self._point_count, 4)
        xyz = values[..., :3].astype(float) * (self._scale if self._scale > 0 else 1)
        return np.where(values[..., 3:] < 0, np.nan, xyz)  # The fourth value is the residual.

    def analogs(self, channels: np.ndarray) -> np.ndarray:
        """(samples, channels) the analogue samples of the channels with these numbers from 0, in their own units."""
        used, stored = self.count("ANALOG:USED", 0), self._frames[:, 4 * self._point_count :]
        if not stored.size or not 0 <= channels.min() <= channels.max() < used or stored.shape[1] % used:
            raise InputError(f"{self.path}: lacks the channels of its force plates. Export it with its analogue data.")
        values = stored.reshape(len(stored), -1, used)[..., channels].reshape(-1, len(channels))
        offsets, scales = (
            np.r_[self.numbers(f"ANALOG:{name}"), [default] * used][channels]
            for name, default in (("OFFSET", 0), ("SCALE", 1))
        )
        if [text.upper() for text in self.texts("ANALOG:FORMAT")] == ["UNSIGNED"]:
            offsets, values = offsets % (MAX_WORD + 1), values if self._scale < 0 else values.astype(np.uint16)
        return (values - offsets) * scales * self.number("ANALOG:GEN_SCALE", 1)

    @cached_property
    def rotations(self) -> np.ndarray:
        """(frames, segments, 4, 4) each body segment's pose matrix in a C3D file; NaN where it was not tracked."""
        segments, ratio = self.count("ROTATION:USED", 0), self._rotations_per_frame
        if not segments:
            return np.empty((len(self._frames), 0, 4, 4))
        data = self._from_block(self.count("ROTATION:DATA_START", 0))
        frames = min(max(self._stated_frames), len(data) // (ratio * segments * ROTATION_VALUES * FLOAT))
        values = self._decode(data, FLOAT, frames * ratio * segments * ROTATION_VALUES)
        values = values.reshape(frames, ratio, segments, ROTATION_VALUES)[:, 0].astype(float)
        return np.where(values[..., -1:] < 0, np.nan, values[..., :-1]).reshape(frames, segments, 4, 4).mT

    @cached_property
    def _rotations_per_frame(self) -> int:
        by_rate = self.number("ROTATION:RATE", 0) / self.fps if self.fps > 0 else 1
        return max(1, self.count("ROTATION:RATIO", round(by_rate)))

    @cached_property
    def _frames(self) -> np.ndarray:
        """(frames, values) a C3D file's raw frames: four values for each point, and then the analogue samples."""
        kind, stated = FLOAT if self._scale < 0 else INTEGER, self._stated_frames
        data = self._from_block(self._header_word(8) or self.count("POINT:DATA_START", 0))
        # Where the header and the parameters disagree on the analogue samples, the file's size decides.
        per_frame = self.number("ANALOG:RATE", 0) / self.fps if self.fps > 0 else 0
        samples = (self._header_word(2), self.count("ANALOG:USED", 0) * max(round(per_frame), 0))
        widths = [4 * self._point_count + each for each in samples]
        width = min(widths, key=lambda width: min(abs(len(data) - frames * width * kind) for frames in stated))
        if not width:
            return np.empty((0, 0))
        held = len(data) // (width * kind)
        frames = max((frames for frames in stated if frames <= held), default=held)
        if frames == MAX_WORD or (stated[0] > held + 1):
            frames = held
        if held < stated[0] - 1:
            warn(f"{self.path.name} states {stated[0]} frames but holds {held}. It may have been cut short.")
        values = self._decode(data, kind, frames * width).reshape(frames, width)
        return values if frames in stated else np.trim_zeros(values, "b", axis=0)  # Zeros fill the last block.

    @cached_property
    def _stated_frames(self) -> list[int]:
        """The frame counts that a C3D file's header and parameters state, the most trusted first."""
        first, last = (self._long_word(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END"))
        by_header = self._header_word(4) - self._header_word(3) + 1
        counts = (self.count("POINT:LONG_FRAMES", 0), self.count("POINT:FRAMES", 0), by_header)
        return [frames for frames in (*counts, last and last - first + 1) if frames > 0] or [MAX_WORD]

    @cached_property
    def _point_count(self) -> int:
        return min(self.count("POINT:USED", self._header_word(1)), MAX_WORD)

    @cached_property
    def _scale(self) -> float:
        """A C3D file's scale factor for points that are stored as integers. It is negative where they are floats."""
        return self.number("POINT:SCALE", 0) or self._header_float(word=6)

    @cached_property
    def _parameters(self) -> dict[str, np.ndarray]:
        """A C3D file's parameters by "GROUP:NAME".

        Of a repeated name the last counts; an unreadable one is left out.
        """
        records = list(self._records())
        groups = {-group: name for group, name, _ in records if group < 0}
        values = ((f"{groups[group]}:{name}", self._value(body)) for group, name, body in records if group in groups)
        return {name: value for name, value in values if value is not None}

    def _records(self) -> Iterator[tuple[int, str, memoryview]]:
        """The group number, name and body of each record in a C3D parameter section. A group's own is negative."""
        section, order = self._from_block(self.content[0])[4:], ">" if self.processor == MIPS else "<"
        while len(section) >= 2 and section[0] and section[1]:
            letters, group = struct.unpack("bb", section[:2])
            name, rest = section[2 : 2 + abs(letters)], section[2 + abs(letters) :]
            if len(rest) < 2:
                return
            [to_next] = struct.unpack(f"{order}H", rest[:2])
            yield group, bytes(name).decode("latin-1").upper(), rest[2:]
            section = rest[to_next or len(rest) :]

    def _value(self, body: memoryview) -> np.ndarray | None:
        """Decode a C3D parameter record's body into an array of numbers or texts; None if it is damaged."""
        if len(body) < 2:
            return None
        kind, rank = struct.unpack("bB", body[:2])
        shape, data = list(body[2 : 2 + rank]), body[2 + rank :]
        size = math.prod(shape)
        if kind not in (TEXT, BYTE, INTEGER, FLOAT) or size * abs(kind) > min(len(data), MAX_WORD):
            return None
        if kind != TEXT:
            return self._decode(data, kind, size)
        width = max(shape[0], 1) if shape else 1
        texts = (bytes(data[start : start + width]) for start in range(0, size, width))
        return np.array([text.decode(errors="replace").strip(" \0") for text in texts], str)

    def _continued(self, name: str) -> Iterator[np.ndarray]:
        names = takewhile(self._parameters.__contains__, (f"{name}{part if part > 1 else ''}" for part in count(1)))
        return map(self._parameters.__getitem__, names)

    def _long_word(self, name: str) -> int:
        """A C3D parameter that stores a 32-bit count as its lower and upper 16 bits; 0 if it is absent."""
        words = np.nan_to_num(self.numbers(name)[:2]) % (MAX_WORD + 1)
        return int(words @ [1, MAX_WORD + 1][: len(words)])

    def _header_word(self, word: int) -> int:
        return int(self._decode(self._from_block(1)[2 * word :], INTEGER, 1)[0]) & MAX_WORD

    def _header_float(self, word: int) -> float:
        return float(np.nan_to_num(self._decode(self._from_block(1)[2 * word :], FLOAT, 1)[0]))

    def _from_block(self, block: int) -> memoryview:
        return memoryview(self.content)[(block - 1) * BLOCK if block else len(self.content) :]

    def _decode(self, data: memoryview, kind: int, size: int) -> np.ndarray:
        if kind == FLOAT and self.processor == DEC:
            # A VAX float has its two words swapped, and an exponent that is greater by 2.
            words = np.frombuffer(data, "<u2", 2 * size).reshape(size, 2)
            values = words[:, ::-1].copy().view("<f4")[:, 0]
        else:
            order = ">" if self.processor == MIPS else "<"
            values = np.frombuffer(data, f"{order}{'f' if kind == FLOAT else 'i'}{kind}", size)
        if kind != FLOAT:
            return values
        return np.where(np.isfinite(values), values, np.nan) / (4 if self.processor == DEC else 1)
