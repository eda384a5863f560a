stage = plan.stage("list_rallies")


rule list_rallies:
    """Group each system's events into rallies, and the corrected events too."""
    input:
        stage.inputs(clips.corrections, events=clips.events, track=out.TRACK.if_made(study)),
    output:
        **stage.outputs(rallies=out.RALLIES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(
            systems=clips.system_names, clip=clips.timing, settings=settings("tracking", only=["min_rally_coverage"])
        ),
    script:
        undated("list_rallies.py")


stage = plan.stage("fit_flights", is_costly=True)


rule fit_flights:
    """Fit a flight in metres to each of the first system's hits."""
    input:
        stage.inputs(events=clips.first_events, track=out.TRACK, cameras=out.CAMERAS, poses=clips.poses),
    output:
        **stage.outputs(flights=out.FLIGHTS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 1, kiloframes_of_track), runtime=Scaled(5, 0.01, kiloframes_of_track)),
    params:
        **stage.params(systems=clips.first_system, settings=settings("court", only=["pixel_error"])),
    script:
        undated("fit_flights.py")


stage = plan.stage("correct_flights", script="fit_flights")


rule correct_flights:
    """Fit the flights again in the rallies that the annotations change."""
    input:
        stage.inputs(
            clips.corrections,
            events=clips.first_events,
            track=out.TRACK,
            cameras=out.CAMERAS,
            poses=clips.poses,
            known=out.FLIGHTS.if_made(study),
        ),
    output:
        **stage.outputs(flights=out.CORRECTED_FLIGHTS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 1, kiloframes_of_track), runtime=Scaled(5, 0.01, kiloframes_of_track)),
    params:
        **stage.params(systems=clips.first_system, clip=clips.timing, settings=settings("court", only=["pixel_error"])),
    script:
        undated("fit_flights.py")


stage = plan.stage("map_bounces")


rule map_bounces:
    """Place each bounce on the court, and call it in or out."""
    input:
        stage.inputs(
            clips.corrections,
            events=clips.events,
            track=out.TRACK.if_made(study),
            cameras=out.CAMERAS.if_made(study),
            flights=out.FLIGHTS.if_made(study),
            corrected=out.CORRECTED_FLIGHTS.if_made(study),
        ),
    output:
        **stage.outputs(bounces=out.BOUNCES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(systems=clips.system_names, clip=clips.timing, settings=settings("court")),
    script:
        undated("map_bounces.py")


stage = plan.stage("list_shots")


rule list_shots:
    """Name each shot's player and stroke, beside its flight. Annotations count before the first system's events."""
    input:
        stage.inputs(
            clips.corrections,
            events=clips.first_events,
            track=out.TRACK.if_made(study),
            cameras=out.CAMERAS.if_made(study),
            poses=clips.poses,
            flights=clips.flights,
        ),
    output:
        **stage.outputs(shots=out.SHOTS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 1.5, kiloframes_of_track), runtime=Scaled(5, 0.01, kiloframes_of_track)),
    params:
        **stage.params(systems=clips.first_system, clip=clips.timing, settings=settings("court")),
    script:
        undated("list_shots.py")


stage = plan.stage("locate_players")


rule locate_players:
    """Place the players' feet on the court."""
    input:
        stage.inputs(
            poses=out.POSES, cameras=out.CAMERAS, timeline=out.TIMELINE.if_made(study), track=clips.track_without_video
        ),
    output:
        **stage.outputs(positions=out.POSITIONS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(),
    script:
        undated("locate_players.py")
