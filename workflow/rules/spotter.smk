from rallyflow.device import gpus_wanted
from rallyflow.events.systems.spotter import Design

spotter = study.config.spotter
design = settings("spotter", only=Design.model_fields)

stage = plan.stage("fetch_backbone")


rule fetch_backbone:
    """Download the weights of the event spotter's image backbone once, on the machine that is online."""
    input:
        stage.inputs(),
    output:
        **stage.outputs(checkpoint=out.BACKBONE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(design=design, seed=study.config.seed),
    script:
        undated("fetch_backbone.py")


for name, checkpoint_file in {"train_spotter": out.SPOTTER, "train_spotter_fold": out.FOLD}.items():
    stage = plan.stage(name, script="train_spotter", is_costly=True)

    rule:
        """Train the event spotter on the annotated clips: on all, or for cross-validation on all but one."""
        name:
            stage.name
        input:
            stage.inputs(clips.training_inputs),
        output:
            **stage.outputs(checkpoint=checkpoint_file),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(
                mem_mb=Scaled(1000 + 800 * spotter.relative_cost, 50, kiloframes),
                runtime=Scaled(10 + spotter.steps * spotter.relative_cost / 50, 0.3, kiloframes),
            ),
            gpu=gpus_wanted(study.config.device),
        params:
            **stage.params(
                clips=clips.training_cells,
                design=design,
                training=settings("spotter", only=["steps", "learning_rate"]),
                seed=study.config.seed,
                device=study.config.device,
            ),
        script:
            undated("train_spotter.py")
