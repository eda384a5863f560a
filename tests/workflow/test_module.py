from rallyflow.study.packaged import SNAKEFILE


def test_the_workflow_runs_as_a_module_of_another(study, sample):
    study.sheet("clips", {"clip": "a", "track": sample.track, "annotations": sample.annotations})
    study.config(lab="ours", tennis={"events": {"systems": ["rallyarb"]}})
    study.write(
        "Snakefile",
        f"""
configfile: "config/config.yaml"

module tennis:
    snakefile: "{SNAKEFILE}"
    config: config["tennis"]

use rule * from tennis as tennis_*
""",
    )
    study.snakefile = study.path / "Snakefile"
    assert "tennis_write_report" in study.run().jobs
    assert {row["system"] for row in study.table("evaluation/scores.csv")} == {"rallyarb"}
