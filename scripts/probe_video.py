"""Write a video's frame rate, frame size and length."""

from rallyflow.files import write_json
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.study.provenance import sampled_digest
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    clip, later = job.params.clip, job.inputs("videos")
    video = open_video(job.input("video"), *span_of(clip), clip["slow_motion"], 1 + len(later))
    # The other jobs know only the first chapter as their input, and the later ones by this file.
    write_json(job.output("probe"), video.facts | {"later_chapters": list(map(sampled_digest, later))})


if __name__ == "__main__":
    run(main, globals()["snakemake"])
