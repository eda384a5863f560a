stage = plan.stage("list_rallies")


rule list_rallies:
    """List a clip's rallies, as played and as each other event detector found them."""
    input:
        stage.inputs(
            clips.corrections, events=clips.events, track=out.TRACK.if_made(study), match=out.MATCH, shots=out.SHOTS
        ),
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
    """Fit the ball's 3D flight after each hit that a clip's first event detector found."""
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
    """Fit the ball's 3D flights again in the rallies that the user's annotations change."""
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
    """List where a clip's shots landed on the court, and whether each was in or out."""
    input:
        stage.inputs(
            clips.corrections,
            events=clips.events,
            track=out.TRACK.if_made(study),
            cameras=out.CAMERAS.if_made(study),
            match=out.MATCH,
            shots=out.SHOTS,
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
        **stage.params(systems=clips.system_names, clip=clips.timing, settings=settings("court", only=["pixel_error"])),
    script:
        undated("map_bounces.py")


stage = plan.stage("list_shots")


rule list_shots:
    """Work out a clip's points, score and shots. Annotations override the first detector's events."""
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
        **stage.outputs(points=out.POINTS, shots=out.SHOTS, match=out.MATCH, evidence=out.EVIDENCE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 1.5, kiloframes_of_track), runtime=Scaled(5, 0.01, kiloframes_of_track)),
    params:
        **stage.params(
            systems=clips.first_system,
            clip=clips.timing,
            rules=clips.rules,
            settings=settings("court", only=["pixel_error"]),
        ),
    script:
        undated("list_shots.py")


stage = plan.stage("locate_players")


rule locate_players:
    """List where a clip's players stood on the court, in metres."""
    input:
        stage.inputs(
            poses=out.POSES,
            cameras=out.CAMERAS,
            timeline=out.TIMELINE.if_made(study),
            track=clips.track_without_video,
            match=out.MATCH,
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


stage = plan.stage("tabulate_statistics")


rule tabulate_statistics:
    """Count each player's points, serves, returns, winners and errors, and write the workbook."""
    input:
        stage.inputs(
            matches=list(out.files_of(study, [out.MATCH])),
            shots=list(out.files_of(study, [out.SHOTS])),
            positions=list(out.files_of(study, [out.POSITIONS])),
        ),
    output:
        **stage.outputs(statistics=out.STATISTICS, workbook=out.WORKBOOK),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clips=[clip.clip for clip in study.clips]),
    script:
        undated("tabulate_statistics.py")
