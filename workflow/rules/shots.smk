rule list_rallies:
    """Group each system's events into rallies."""
    input:
        events=clips.events,
        track=out.TRACK.if_made(study),
    output:
        rallies=out.RALLIES,
    localrule: True
    params:
        systems=clips.system_names,
    script:
        "../../scripts/list_rallies.py"


rule map_bounces:
    """Place each bounce on the court, and call it in or out."""
    input:
        events=clips.events,
        track=out.TRACK,
    output:
        bounces=out.BOUNCES,
    localrule: True
    params:
        systems=clips.system_names,
        clip=study.cells("court"),
        settings=settings("court"),
    script:
        "../../scripts/map_bounces.py"
