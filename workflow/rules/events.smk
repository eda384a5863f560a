from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.study.resources import system_memory, system_runtime
from rallyflow.study.systems import runs, system_named

# A rule for each module of rallyflow.events.systems, such as detect_rallyarb.
for name, kind in SYSTEMS.items():
    system = system_named(study, name)

    rule:
        """Find a clip's bounces and hits by one system."""
        name:
            f"detect_{name}"
        input:
            unpack(clips.system_inputs(name)),
        output:
            events=out.EVENTS.replace("{system}", name),
            table=out.EVENTS_TABLE.replace("{system}", name),
        wildcard_constraints:
            clip=study.clips_where(lambda clip: runs(study, name, clip)),
        localrule: kind.is_local
        resources:
            mem_mb=system_memory(system),
            runtime=system_runtime(system),
        params:
            system=name,
            modules=[kind.__module__],
            settings=system.model_dump(mode="json"),
            span=study.cells("start", "end"),
            device=study.config.device if "checkpoint" in kind.reads else "cpu",
        script:
            "../../scripts/detect_events.py"

    workflow.ruleorder(f"detect_{name}", "import_predictions")


rule import_predictions:
    """Write another detector's events in our format."""
    input:
        predictions=clips.predictions,
        track=out.TRACK.if_made(study),
        probe=out.PROBE.if_made(study),
        timeline=out.TIMELINE.if_made(study),
    output:
        events=out.EVENTS,
        table=out.EVENTS_TABLE,
    wildcard_constraints:
        system=one_of(system for system, _ in study.sheets.predictions),
    localrule: True
    params:
        clip=clips.timing,
    script:
        "../../scripts/import_predictions.py"
