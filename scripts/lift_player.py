"""Write the near player's 3D pose as a motion."""

from rallyflow.errors import InputError
from rallyflow.motion.monocular import lift_near_player
from rallyflow.players.files import read_poses
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    timeline = job.read_optional("timeline", Timeline.load)
    if timeline is None:
        raise InputError("its clip has no video to take a 3D pose from. Name one in clips.tsv.")
    poses = read_poses(job.input("poses"))
    lift_near_player(poses, timeline, *span_of(job.params.span)).save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
