"""Whether the table of methods can be trusted: what must not move it, what must, and what it costs.

The part `real` writes the table's row of real motion into the package. Finished windows are kept in --cache.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from plausibility_cameras import USUAL_JOINTS
from plausibility_data import UPRIGHT, real_motions
from plausibility_verdicts import show, simulate

from rallyflow import api, comparison
from rallyflow.comparison.columns import COLUMNS, PROTOCOL
from rallyflow.comparison.protocol import protocol_scores
from rallyflow.comparison.summary import scores_by_method
from rallyflow.comparison.tables import Comparison, Pair, Scored, compare
from rallyflow.comparison.values import real_motion
from rallyflow.files import write_json
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.physics.screening import screen
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.synthetic.subtle_faults import SUBTLE_FAULTS, frozen

PARTS = ("real", "toes", "invariance", "faults", "gaming", "momask", "speed")
SHOWN = ["method", "rank", "remark", "excess", "cd_mm", "psd_pct", "movement_pct", "smoothing_pct", "frozen_pct"]
Methods = Mapping[str, Mapping[str, Motion]]


def tabulated(methods: Methods, cache: Path | None, reference: str | None = None) -> Comparison:
    """The tables, with verdicts by the checks alone. With a `cache` the protocol's windows are simulated."""
    motions = []
    for method, sequences in methods.items():
        for name, motion in sequences.items():
            pair = Pair(motion, methods[reference][name]) if reference not in (None, method) else None
            labels = {"motion": f"{method}/{name}", "method": method, "sequence": name}
            protocol = protocol_scores(motion, PhysicsSettings(), checkpoints=cache) if cache else None
            metrics = screen(motion, find_ground(motion))
            motions.append(Scored(labels | {"reference": pair and f"{reference}/{name}"}, metrics, protocol, pair))
    return compare(motions)


def changed(motions: Mapping[str, Motion], change: Callable[[Motion], np.ndarray]) -> dict[str, Motion]:
    return {name: replace(motion, positions=change(motion)) for name, motion in motions.items()}


def real(motions: Mapping[str, Motion], cache: Path) -> None:
    """The row is held against itself, so it is written twice: the second time its own movement is 100%."""
    scores = tabulated({None: motions}, cache).scores
    for _ in range(2):
        versions = {"toes": scores, "ankles": scores.assign(has_toes=False)}
        rows = {
            feet: scores_by_method(each).drop(columns="method").to_dict("records")[0] for feet, each in versions.items()
        }
        content = {feet: {name: round(value, 3) for name, value in row.items()} for feet, row in rows.items()}
        write_json(Path(comparison.__file__).with_name("real_motion.json"), {"protocol": PROTOCOL} | content)
        real_motion.cache_clear()
    show("Real motion", pd.DataFrame(content).filter(COLUMNS, axis=0))


def toes(data: Path, cache: Path) -> None:
    rows = {}
    for path in sorted(data.glob("h36m/mocap/*.npy")):
        versions = {32: np.load(path), 17: np.load(path)[:, USUAL_JOINTS]}
        rows[path.stem] = {n: simulate(cache, read_motion(each, fps=50))["cd_mm"] for n, each in versions.items()}
    table = pd.DataFrame(rows).T
    show("A motion's own CD, by its joints", table.assign(ratio=table[17] / table[32]))
    show("Means (target: within 25%)", table.groupby(lambda name: name.partition("_")[0]).mean())


def invariance(data: Path, cache: Path) -> None:
    arrays = {path.stem: np.load(path) for path in sorted(data.glob("h36m/mocap/*.npy"))[::2]}
    versions = {
        "32 joints": arrays,
        "17 joints": {name: each[:, USUAL_JOINTS] for name, each in arrays.items()},
        "0.8 times": {name: 0.8 * each for name, each in arrays.items()},
        "1.15 times": {name: 1.15 * each for name, each in arrays.items()},
        "halves": {f"{name} {n}": half for name, each in arrays.items() for n, half in enumerate(np.split(each, 2))},
    }
    methods = {key: {name: read_motion(each, fps=50) for name, each in some.items()} for key, some in versions.items()}
    show("The table's CD (target: within 10%)", tabulated(methods, cache).by_method[SHOWN[:6]])


def faults(truth: Mapping[str, Motion]) -> None:
    methods = {name: changed(truth, fault.apply) for name, fault in SUBTLE_FAULTS.items()} | {"truth": truth}
    for reference in ("truth", None):
        table = tabulated(methods, None, reference).differences.query("baseline == 'truth'")
        named = [row.metric in SUBTLE_FAULTS[row.method].columns for row in table.itertuples()]
        show(f"Each fault less its source, with the reference {reference} (target: clear of zero)", table[named])


def gaming(truth: Mapping[str, Motion], cache: Path) -> None:
    methods = {"truth": truth, "frozen": changed(truth, frozen)}
    methods |= {name: changed(truth, SUBTLE_FAULTS[name].apply) for name in ("smoothing", "wobble")}
    for reference in ("truth", None):
        show(f"With the reference {reference}", tabulated(methods, cache, reference).by_method[SHOWN])


def momask(data: Path, cache: Path) -> None:
    methods = {path.stem: {"sample": read_motion(path)} for path in sorted(data.glob("model_outputs/momask*.bvh"))}
    show("MoMask", tabulated(methods, cache).by_method.filter(regex="^(method|slide_mm_s|skate_mm_s|cd_mm|rank)$"))


def speed(data: Path, count: int) -> None:
    """Samples of 4 s with SMPL's 22 joints at 20 fps, each in a file of its own, as two methods."""
    sources = [np.load(path).squeeze() for path in sorted(data.glob("model_outputs/t2m_gpt*.npy"))]
    sources = [each for each in (*sources, np.load(data / "motion_files/humanml3d_012314.npy")) if len(each) > 80]
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        study, methods = Path(scratch), {"a": {}, "b": {}}
        for index in range(count):
            method, source = "ab"[index % 2], sources[generator.integers(len(sources))]
            methods[method][str(index // 2)] = sample = source[generator.integers(len(source) - 80) :][:80]
            np.save(study / f"{method}{index // 2}.npy", sample)
        rows = [f"{method}{name}\t{method}{name}.npy\t20\t{method}\n" for method in methods for name in methods[method]]
        (study / "config").mkdir()
        (study / "config/motions.tsv").write_text("".join(["motion\tpath\tfps\tmethod\n", *rows]))
        (study / "config/config.yaml").write_text("physics: {preset: checks}\n")
        began = time.process_time()
        api.compare_methods(methods, fps=20, preset="checks", cores=1)
        print(f"API: {(time.process_time() - began) / count:.3f} CPU-s a sample (target: 0.05)", flush=True)
        subprocess.run([sys.executable, "-m", "rallyflow.cli", "run", study], check=True, stdout=subprocess.DEVNULL)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"Workflow: {(usage.ru_utime + usage.ru_stime) / count:.3f} CPU-s a sample (target: 0.05)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS[1:], help="the parts to run")
    parser.add_argument("--samples", type=int, default=5000, help="for the part speed")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", api.RallyflowWarning)
    data, cache = arguments.data, arguments.cache
    upright = {name: motion for name, motion in real_motions(data).items() if name.startswith(UPRIGHT)}
    h36m = {name: motion for name, motion in upright.items() if name.startswith("h36m")}
    parts = {
        "real": partial(real, upright, cache),
        "toes": partial(toes, data, cache),
        "invariance": partial(invariance, data, cache),
        "faults": partial(faults, h36m),
        "gaming": partial(gaming, dict(list(h36m.items())[::2]), cache),
        "momask": partial(momask, data, cache),
        "speed": partial(speed, data, arguments.samples),
    }
    for part in arguments.only:
        parts[part]()


if __name__ == "__main__":
    main()
