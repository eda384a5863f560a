rule clean_motion:
    """Resample to 25 fps, filter, and hold each bone at its mean length."""
    input:
        motion=out.MOTION,
    output:
        clean=out.CLEAN_MOTION,
    localrule: True
    params:
        settings=motions.cleaning,
    script:
        "../../scripts/clean_motion.py"


rule retarget:
    """Find the floor and the contacts, and turn joint positions into the humanoid's angles."""
    input:
        clean=out.CLEAN_MOTION,
    output:
        reference=out.REFERENCE,
    localrule: True
    params:
        settings=settings("physics", only=["preset", "body"]),
    script:
        "../../scripts/retarget.py"


rule simulate:
    """Search for the controls with which the simulated body follows the motion best."""
    input:
        reference=out.REFERENCE,
    output:
        simulation=out.SIMULATION,
    threads: motions.search_threads
    resources:
        mem_mb=Scaled(1000, 20),
        runtime=Scaled(10, 2, motions.search_minutes),
    params:
        settings=settings("physics", only=["preset", "body", "iterations", "population"]),
        seed=study.config.seed,
    script:
        "../../scripts/simulate.py"


rule tabulate_forces:
    """Write the ground's forces and the joints' torques of the simulated body."""
    input:
        reference=out.REFERENCE,
        simulation=out.SIMULATION,
    output:
        forces=out.FORCES,
    localrule: True
    params:
        cells=study.cells("mass"),
    script:
        "../../scripts/tabulate_forces.py"


rule draw_simulation:
    """Plot why a motion scored as it did and what forces it took, and animate the simulated body over it."""
    input:
        reference=out.REFERENCE,
        simulation=out.SIMULATION,
    output:
        diagnosis=out.DIAGNOSIS,
        force_plot=out.FORCE_PLOT,
        animation=out.ANIMATION,
    resources:
        mem_mb=Scaled(600, 20),
        runtime=Scaled(5, 2),
    params:
        settings=settings("physics"),
    script:
        "../../scripts/draw_simulation.py"
