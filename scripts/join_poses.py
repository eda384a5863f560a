"""Write the players' poses over a whole clip, joined from those of its pieces."""

from rallyflow.players.files import read_poses, write_poses
from rallyflow.players.joining import join_poses, read_line_ups
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    pieces, line_ups = map(read_poses, job.inputs("poses")), map(read_line_ups, job.inputs("line_ups"))
    poses = join_poses(pieces, line_ups, Timeline.load(job.input("timeline")), job.params.settings["min_coverage"])
    write_poses(poses, job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
