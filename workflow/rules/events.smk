from functools import partial

from rallyflow.device import gpus_wanted
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.study.resources import system_resources
from rallyflow.study.systems import is_imported, runs, system_named

# A rule for each module of rallyflow.events.systems, such as detect_rallyarb.
for name, kind in SYSTEMS.items():
    system = system_named(study, name)
    device = study.config.device if "checkpoint" in kind.reads else "cpu"
    stage = plan.stage(f"detect_{name}", script="detect_events", is_costly="parts" not in kind.reads)

    rule:
        """Find a clip's bounces and hits with one event detector."""
        name:
            stage.name
        input:
            stage.inputs(clips.system_inputs(name)),
        output:
            **stage.outputs(events=out.EVENTS.of(name), table=out.EVENTS_TABLE.of(name)),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        wildcard_constraints:
            **stage.only(clip=study.clips_where(lambda clip: runs(study, name, clip))),
        localrule: kind.is_local
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(**system_resources(system)),
            gpu=gpus_wanted(device),
        params:
            **stage.params(
                modules=[kind.__module__],
                system=name,
                settings=system.model_dump(mode="json"),
                span=study.cells("start", "end"),
                device=device,
            ),
        script:
            undated("detect_events.py")


# A rule for each imported detector of predictions.tsv.
for number, name in enumerate(sorted({system for system, _ in study.sheets.predictions}), 1):
    stage = plan.stage(f"import_predictions_{number}", script="import_predictions")

    rule:
        """Convert the bounces and hits that a user imported from another detector to our events format."""
        name:
            stage.name
        input:
            stage.inputs(
                predictions=partial(clips.predictions, system=name),
                track=out.TRACK.if_made(study),
                probe=out.PROBE.if_made(study),
                timeline=out.TIMELINE.if_made(study),
            ),
        output:
            **stage.outputs(events=out.EVENTS.of(name), table=out.EVENTS_TABLE.of(name)),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        wildcard_constraints:
            **stage.only(clip=study.clips_where(lambda clip: is_imported(study, name, clip))),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(clip=clips.timing),
        script:
            undated("import_predictions.py")
