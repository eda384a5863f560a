"""Write the cameras and the corners of a clip with typed corners and no video."""

from rallyflow.ball.files import read_track
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.corners import check_corners
from rallyflow.errors import warn
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    track, court = read_track(job.input("track")), job.params.clip["court"]
    frames = len(track), track.width, track.height, track.first_frame
    if court == "none":
        cameras = CourtCameras.unseen(*frames)
    else:
        cameras = CourtCameras.fixed(camera_from_corners(check_corners(court), track.width, track.height), *frames)
        if track.cuts:
            warn("The track has cuts, and its corners hold for one camera only. Trust the metres for that one alone.")
    cameras.save(job.output("cameras"))
    cameras.write_csv(job.output("corners"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
