rule list_rallies:
    """Group each system's events into rallies, and the corrected events too."""
    input:
        unpack(clips.corrections),
        events=clips.events,
        track=out.TRACK.if_made(study),
    output:
        rallies=out.RALLIES,
    localrule: True
    params:
        systems=clips.system_names,
        clip=clips.timing,
        settings=settings("tracking", only=["min_rally_coverage"]),
    script:
        "../../scripts/list_rallies.py"


rule map_bounces:
    """Place each bounce on the court, and call it in or out."""
    input:
        unpack(clips.corrections),
        events=clips.events,
        track=out.TRACK.if_made(study),
        cameras=out.CAMERAS.if_made(study),
        poses=clips.poses,
    output:
        bounces=out.BOUNCES,
    resources:
        mem_mb=Scaled(600, 20),
        runtime=Scaled(5, 0.5),
    params:
        systems=clips.system_names,
        clip=clips.timing,
        settings=settings("court"),
    script:
        "../../scripts/map_bounces.py"


rule list_shots:
    """Fit each shot's flight, and name its player and stroke. Annotations count before the first system's events."""
    input:
        unpack(clips.corrections),
        events=clips.first_events,
        track=out.TRACK.if_made(study),
        cameras=out.CAMERAS.if_made(study),
        poses=clips.poses,
    output:
        shots=out.SHOTS,
    resources:
        mem_mb=Scaled(600, 20),
        runtime=Scaled(5, 0.5),
    params:
        systems=lambda wildcards: clips.system_names(wildcards)[:1],
        clip=clips.timing,
        settings=settings("court"),
    script:
        "../../scripts/list_shots.py"


rule locate_players:
    """Place the players' feet on the court."""
    input:
        poses=out.POSES,
        cameras=out.CAMERAS,
        timeline=out.TIMELINE.if_made(study),
        track=clips.track_without_video,
    output:
        positions=out.POSITIONS,
    localrule: True
    script:
        "../../scripts/locate_players.py"
