"""Write the motions' scores, and the tables that compare their methods."""

import pandas as pd

from rallyflow.files import read_json
from rallyflow.physics.summary import method_differences, metric_correlations, psd_by_action, scores_by_method
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    rows = zip(job.params.labels, job.inputs("metrics"), strict=True)
    scores = pd.DataFrame([labels | read_json(path) for labels, path in rows], dtype=object)
    kinds = scores["findings"].map(lambda findings: dict.fromkeys(finding["kind"] for finding in findings))
    tables = {
        "scores": scores.assign(assumed=scores["assumed"].map(", ".join), findings=kinds.map(", ".join)),
        "by_method": scores_by_method(scores, job.params.seed).round(3),
        "by_action": psd_by_action(scores).round(3),
        "differences": method_differences(scores.assign(reference=job.params.references), job.params.seed).round(3),
        "correlations": metric_correlations(scores).round(3),
    }
    for name, table in tables.items():
        write_table(job.output(name), list(table), table.to_dict("records"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
