"""Write the 3D motion of one shot's hitter, that shot's row, and its video with the skeleton drawn on it."""

from rallyflow.biomechanics.stroke_video import draw_stroke
from rallyflow.court.cameras import CourtCameras
from rallyflow.motion.stroke import find_shot, lift_stroke
from rallyflow.players.files import read_poses
from rallyflow.shots.files import read_shots, write_shots
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    shot = find_shot(read_shots(job.input("shots")), *job.params.cells["shot"])
    poses, timeline = read_poses(job.input("poses")), Timeline.load(job.input("timeline"))
    stroke = lift_stroke(shot, poses, timeline, CourtCameras.load(job.input("cameras")))
    stroke.motion.save(job.output("motion"))
    write_shots([shot], job.output("shot"))
    draw_stroke(stroke, reopen_video(job.input("video"), job.input("probe")), job.output("video"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
