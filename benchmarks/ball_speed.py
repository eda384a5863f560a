"""The ball tracker's CPU time beside decoding and a TrackNet-sized network, and its growth with a video's length."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import av
import torch
from torch import nn

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.video.reader import open_video

CLIPS = ("game1_Clip1", "game3_Clip4", "game3_Clip5", "game9_Clip2", "game9_Clip3")
TRACKNET_STAGES = ((64, 64), (128, 128), (256,) * 3, (512,) * 3, (256,) * 3, (128, 128), (64, 64))
"""Channels of the convolutions between its three poolings and three upsamplings. Skip connections would add to it."""


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def decode(path: Path) -> None:
    """As cheaply as PyAV can: one thread, and one converter for all frames."""
    with av.open(str(path)) as container:
        container.streams.video[0].thread_count, converter = 1, av.video.reformatter.VideoReformatter()
        for frame in container.decode(video=0):
            converter.reformat(frame, format="rgb24", threads=1).to_ndarray()


def track(path: Path) -> None:
    track_ball(detect_ball(open_video(path), DetectionSettings())[1], TrackingSettings())


def tracknet_seconds() -> float:
    layers, channels = [], 9
    for index, stage in enumerate(TRACKNET_STAGES):
        if index:
            layers.append(nn.MaxPool2d(2) if index <= 3 else nn.Upsample(scale_factor=2))
        for inputs, outputs in pairwise([channels, *stage]):
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(outputs)]
        channels = stage[-1]
    network, frames = nn.Sequential(*layers, nn.Conv2d(channels, 3, 1)).eval(), torch.rand(1, 9, 288, 512)
    torch.set_num_threads(1)
    with torch.inference_mode():
        return min(cpu_seconds(lambda: network(frames)) for _ in range(2))


def loop(source: Path, target: Path, times: int) -> None:
    """The clip, that many times over, without encoding it again."""
    length = open_video(source).duration
    with av.open(str(target), "w") as output:
        for turn in range(times):
            with av.open(str(source)) as clip:
                stream = output.streams[0] if turn else output.add_stream_from_template(clip.streams.video[0])
                for packet in (packet for packet in clip.demux(video=0) if packet.size):
                    shift = round(turn * length / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)


def time_and_memory(path: Path) -> tuple[float, float]:
    return cpu_seconds(lambda: track(path)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare_speed(videos: Path) -> None:
    tracknet = 1000 * tracknet_seconds()
    print(f"TrackNet-sized forward pass: {tracknet:.0f} ms")
    for clip in CLIPS:
        path = videos / clip / "video.mp4"
        per_frame = 1000 / open_video(path).expected_frames
        decoding, ball = (per_frame * cpu_seconds(lambda job=job, path=path: job(path)) for job in (decode, track))
        print(
            f"{clip}: decoding {decoding:.2f} ms a frame, ball {ball:.1f} ms: {ball / decoding:.1f} times the "
            f"decoding, {tracknet / ball:.0f} times as fast as TrackNet"
        )


def compare_lengths(source: Path, loops: int) -> None:
    results = []
    for times in (loops, 10 * loops):
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as fresh:
            loop(source, path := Path(folder) / "looped.mp4", times)
            results.append(fresh.apply(time_and_memory, (path,)))
            print(f"{open_video(path).duration:.0f} s of video: {results[-1][0]:.1f} CPU s, {results[-1][1]:.0f} MB")
    seconds, memory = (long / short for short, long in zip(*results, strict=True))
    print(f"Ten times the length: {seconds:.1f} times the time, {memory:.2f} times the memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--loops", type=int, default=1, help="of a 14 s clip in the shorter video")
    options = parser.parse_args()
    # First, because a new process reports at least the peak memory of the one that started it.
    compare_lengths(options.data / "tracknet" / "video" / CLIPS[-1] / "video.mp4", options.loops)
    compare_speed(options.data / "tracknet" / "video")
