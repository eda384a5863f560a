"""Write each frame's camera and the court's corners, and a picture of the court."""

import cv2

from rallyflow.court.cameras import CourtCameras
from rallyflow.court.carry import carry_into_margins
from rallyflow.court.corners import check_corners
from rallyflow.court.drawing import court_picture, encode_jpeg
from rallyflow.court.follow import follow_court
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    cv2.setNumThreads(job.threads)
    video, timeline = (
        reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.clip)),
        Timeline.load(job.input("timeline")),
    )
    if (court := job.params.clip["court"]) == "none":
        cameras = CourtCameras.unseen(len(timeline), timeline.width, timeline.height, timeline.first_frame)
    else:
        cameras = follow_court(video, timeline, court and check_corners(court), job.params.clip["court_time"] or 0)
    carry_into_margins(cameras, Timeline.load(job.input("timeline"), margins=True)).save(job.output("cameras"))
    cameras.write_csv(job.output("corners"))
    job.output("picture").write_bytes(encode_jpeg(court_picture(video, timeline, cameras)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
