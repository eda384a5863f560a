"""Write a motion and its ground forces as the files of OpenSim and Blender."""

from rallyflow.biomechanics.analysis import read_columns
from rallyflow.biomechanics.bvh import write_bvh
from rallyflow.biomechanics.opensim import write_ground_forces, write_trc
from rallyflow.biomechanics.posture import find_posture
from rallyflow.files import read_json
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    motion, mass = Motion.load(job.input("motion")), read_json(job.input("about"))["mass_kg"]
    write_trc(motion, job.output("trc"))
    write_ground_forces(motion, read_columns(job.input("forces")), mass, job.output("mot"))
    write_bvh(find_posture(motion, Ground.load(job.input("ground"))), job.output("bvh"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
