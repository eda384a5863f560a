"""Write a long clip's poses from those of its pieces."""

from rallyflow.players.files import write_poses
from rallyflow.players.identity import check_coverage, name_people
from rallyflow.players.joining import join_pieces
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    poses, line_ups = join_pieces(job.inputs("poses"), job.inputs("line_ups"), Timeline.load(job.input("timeline")))
    check_coverage(poses, line_ups, job.params.settings["min_coverage"])
    write_poses(name_people(poses, line_ups), job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
