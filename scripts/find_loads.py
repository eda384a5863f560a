"""Write a motion's ground forces, joint loads and joint angles, with their plot and the report's charts."""

from rallyflow.biomechanics.analysis import analyse, write_columns
from rallyflow.biomechanics.charts import write_charts
from rallyflow.biomechanics.plot import draw_loads
from rallyflow.files import write_json
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.shots.files import read_shots
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    motion, ground = Motion.load(job.input("motion")), Ground.load(job.input("ground"))
    analysis = analyse(motion, ground, job.params.cells["mass"], job.optional_input("plates"))
    write_columns(analysis.forces, job.output("forces"))
    write_columns(analysis.angles, job.output("angles"))
    write_json(job.output("about"), analysis.about)
    contact_s = job.read_optional("shot", lambda path: read_shots(path)[0].time)
    write_charts(analysis, contact_s, job.output("charts"))
    draw_loads(analysis, contact_s, job.output("plot"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
