"""Write the cameras and the court's corners for a clip that has typed corners and no video."""

from rallyflow.ball.checks import check_one_camera
from rallyflow.ball.track import BallTrack
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.corners import check_corners
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    track, court = BallTrack.load(job.input("track")), job.params.clip["court"]
    camera = None if court == "none" else camera_from_corners(check_corners(court), track.width, track.height)
    if camera:
        check_one_camera(track)

    def cameras_of(part: BallTrack) -> CourtCameras:
        frames = len(part), part.width, part.height, part.first_frame
        return CourtCameras.fixed(camera, *frames) if camera else CourtCameras.unseen(*frames)

    cameras_of(BallTrack.load(job.input("track"), margins=True)).save(job.output("cameras"))
    cameras_of(track).write_csv(job.output("corners"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
