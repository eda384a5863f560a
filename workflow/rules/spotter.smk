from rallyflow.events.systems.spotter import Design

spotter = study.config.spotter


rule fetch_backbone:
    """Download a named backbone once, on the machine that has the network."""
    output:
        checkpoint=out.BACKBONE,
    localrule: True
    params:
        design=settings("spotter", only=Design.model_fields),
        seed=study.config.seed,
    script:
        "../../scripts/fetch_backbone.py"


rule train_spotter:
    """Train the spotter on the annotated clips."""
    input:
        unpack(clips.training_inputs),
    output:
        checkpoint=out.SPOTTER,
    resources:
        mem_mb=Scaled(1000 + 800 * spotter.relative_cost, 50, kiloframes),
        runtime=Scaled(10 + spotter.steps * spotter.relative_cost / 50, 0.3, kiloframes),
    params:
        clips=clips.training_cells,
        design=settings("spotter", only=Design.model_fields),
        training=settings("spotter", only=["steps", "learning_rate"]),
        seed=study.config.seed,
        device=study.config.device,
    script:
        "../../scripts/train_spotter.py"


use rule train_spotter as train_spotter_fold with:
    output:
        checkpoint=out.FOLD,
