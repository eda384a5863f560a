"""Write the motions' plausibility scores, and the tables that compare their pose estimation methods."""

from rallyflow.comparison.tables import Pair, Scored, compare
from rallyflow.files import read_json
from rallyflow.motion.motion import Motion
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    motions = []
    for labels, metrics in zip(job.params.labels, job.inputs("metrics"), strict=True):
        name, truth, pair = labels["motion"], labels["reference"], None
        if truth:
            both = (Motion.load(job.input(f"motion {each}")) for each in (name, truth))
            pair = Pair(*both, job.optional_input(f"cameras {name}"))
        protocol = job.read_optional(f"protocol {name}", read_json)
        motions.append(Scored(labels, read_json(metrics), protocol, pair))
    comparison = compare(motions, job.params.seed)
    for name, table in vars(comparison).items():
        write_table(job.output(name), list(table), table.to_dict("records"))
    job.output("latex").write_text(comparison.to_latex(), encoding="utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
