"""Write the demo study's two 3D motions: a physically plausible one, and its implausible twin."""

from rallyflow.study.job import Job, run
from rallyflow.synthetic.motion import write_demo_motion


def main(job: Job) -> None:
    write_demo_motion(job.output("sound"), plausible=True)
    write_demo_motion(job.output("twin"), plausible=False)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
