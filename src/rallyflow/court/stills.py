"""Single pictures from a file: a photograph, or chosen frames of a video without decoding the others."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import av
import cv2
import filetype
import numpy as np
from av.video.reformatter import VideoReformatter

from rallyflow.errors import InputError
from rallyflow.files import read_bytes
from rallyflow.video.probe import MAX_REORDERING, main_stream
from rallyflow.video.reader import Frame, Video, open_video
from rallyflow.video.timeline import Timeline

PHOTOGRAPHS = ("image/jpeg", "image/png", "image/webp", "image/bmp", "image/tiff")
"""The media types that are read as one picture."""
FIRST_PAUSE_S = 0.5
"""Between the frames of a video that are offered, at its start."""
PAUSE_SHARE = 0.1
"""Of the time so far. The pauses grow, so that an hour with no court takes a hundred searches."""
STAMP_TOLERANCE_S = 1e-3
"""By which a packet's time may differ from the timeline's."""


def pictures_in_file(path: Path) -> Iterator[np.ndarray]:
    """Upright RGB pictures: a photograph, or a video's first frame and then ever fewer of the later ones."""
    if path.is_file() and filetype.guess_mime(path) in PHOTOGRAPHS:
        image = cv2.imdecode(np.frombuffer(read_bytes(path), np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise InputError(f"{path}: is a damaged picture. Copy or export it again.")
        yield image
        return
    due = 0.0
    for frame in open_video(path).frames():
        if frame.time >= due:
            due = frame.time + max(FIRST_PAUSE_S, PAUSE_SHARE * frame.time)
            yield frame.rgb()


def grey(frame: Frame, size: tuple[int, int]) -> np.ndarray:
    """A frame's upright brightness at this width and height."""
    width, height = frame.orientation.turn_size(size)
    method = "AREA" if width < frame.raw.width else "BICUBIC"
    image = frame.converter.reformat(frame.raw, width, height, "gray", interpolation=method, threads=1)
    return np.ascontiguousarray(frame.orientation.upright(image.to_ndarray()))


class Stills:
    """The frames at chosen rows of a timeline.

    A key frame costs one decoding. Another costs those of the frames that it may depend on, from the key frame before
    it. A file whose packets cannot be matched with the timeline is decoded in order.
    """

    def __init__(self, video: Video, timeline: Timeline) -> None:
        self._video, self._timeline = video, timeline
        self._stamps, self._keys = _index(video, timeline)
        self.key_rows: np.ndarray = np.flatnonzero(np.isin(self._stamps, self._keys))
        """The rows that are cheap to read."""

    def read(self, rows: Iterable[int], *, deblock: bool = False) -> Iterator[tuple[int, Frame]]:
        """Each of the rows with its frame, in rising order. Only a picture that is to be shown needs deblocking."""
        left = sorted(set(rows))
        if left and len(self._keys):
            done = set()
            try:
                for row, frame in self._seek(left, deblock):
                    done.add(row)
                    yield row, frame
            except av.FFmpegError:
                pass  # The reader goes on below, and says where the file is damaged.
            left = [row for row in left if row not in done]
        if left:
            wanted = set(left)
            for frame in replace(self._video, start=self._timeline.time[left[0]]).frames(deblock=deblock):
                row = frame.index - self._timeline.first_frame
                if row in wanted:
                    yield row, frame
                if row >= left[-1]:
                    return

    def _seek(self, rows: list[int], deblock: bool) -> Iterator[tuple[int, Frame]]:
        video, timeline, converter = self._video, self._timeline, VideoReformatter()
        starts = self._keys[(np.searchsorted(self._keys, self._stamps[rows], "right") - 1).clip(0)]
        with av.open(str(video.path), metadata_errors="ignore") as container:
            stream = main_stream(container)
            stream.thread_count = 1
            stream.codec_context.options = {} if deblock else {"skip_loop_filter": "all"}
            for start in np.unique(starts).tolist():
                wanted = {int(self._stamps[row]): row for row in np.compress(starts == start, rows).tolist()}
                container.seek(start, stream=stream)
                for raw in _decode(container.demux(stream), stream, set(wanted)):
                    if raw.pts in wanted:
                        row = wanted[raw.pts]
                        index, size = timeline.first_frame + row, (video.width, video.height)
                        yield row, Frame(index, timeline.time[row], raw, size, video.orientation, converter)


def _decode(packets: Iterator[av.Packet], stream: av.VideoStream, wanted: set[int]) -> Iterator[av.VideoFrame]:
    """The frames up to the last with a wanted stamp, but for those that are not wanted and that none depends on."""
    for packet in packets:
        stream.codec_context.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
        yield from stream.decode(packet)
        wanted = wanted - {packet.pts}
        if packet.size and not wanted:
            yield from stream.decode(None)
            return


def _index(video: Video, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """The timestamps of the timeline's rows, and of the file's key frames. Both are empty if they cannot be trusted."""
    stamps, keys, count = [], [], timeline.first_frame + len(timeline)
    with av.open(str(video.path), metadata_errors="ignore") as container:
        stream = main_stream(container)
        tick = float(stream.time_base or 0)
        if {"mp4", "matroska"} & set(container.format.name.split(",")) and not video.stamps_in_decoding_order:
            for packet in container.demux(stream):
                if packet.pts is not None:
                    stamps += [] if packet.is_discard else [packet.pts]
                    keys += [packet.pts] if packet.is_keyframe else []
                if len(stamps) > count + MAX_REORDERING:
                    break
    rows = np.sort(stamps)[timeline.first_frame : count]
    if len(rows) == len(timeline) and np.abs((rows - min(stamps)) * tick - timeline.time).max() < STAMP_TOLERANCE_S:
        return rows, np.sort(keys)
    return np.empty(0, int), np.empty(0, int)
