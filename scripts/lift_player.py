"""Write the 3D motion of a clip's near player, lifted from their 2D poses."""

from rallyflow.court.cameras import CourtCameras
from rallyflow.motion.monocular import lift_near_player
from rallyflow.players.files import read_poses
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    poses, timeline = read_poses(job.input("poses")), Timeline.load(job.input("timeline"))
    start, end = span_of(job.params.span)
    lift_near_player(poses, timeline, start, end, CourtCameras.load(job.input("cameras"))).save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
