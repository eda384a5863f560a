"""Write the near player's 3D pose as a motion."""

from rallyflow.errors import InputError
from rallyflow.motion.bridge import motion_from_video
from rallyflow.players.files import read_poses
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    path = job.optional_input("video")
    if path is None:
        raise InputError("its clip has no video to take a 3D pose from. Name one in clips.tsv.")
    video = open_video(path, *span_of(job.params.span))
    motion_from_video(video, read_poses(job.input("poses"))).save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
