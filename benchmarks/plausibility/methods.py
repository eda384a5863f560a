"""Whether the table of methods can be trusted: what must move it, what must not, and its row of real motion."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cells import each_of, share
from benchmarks.motions import H36M_FPS, UPRIGHT, USUAL_JOINTS, h36m, h36m_arrays, real_motions, scores_of
from benchmarks.registry import Folders, Rows, table
from rallyflow import comparison
from rallyflow.comparison import values
from rallyflow.comparison.columns import PROTOCOL
from rallyflow.comparison.protocol import protocol_scores
from rallyflow.comparison.summary import scores_by_method
from rallyflow.comparison.tables import Comparison, Pair, Scored, compare
from rallyflow.files import write_json
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.synthetic.subtle_faults import SUBTLE_FAULTS, frozen

FAULT_NAMES = {
    "drift": "drift at 0.1 m/s",
    "smoothing": "a Gaussian of 0.08 s",
    "hovering": "hovering by 5 cm for a while",
    "hovering throughout": "the same throughout, which needs a reference",
    "wobble": "2 cm of wobble in depth",
    "jitter": "1 cm of jitter",
}
"""The page's words for each of `SUBTLE_FAULTS`."""
SAME_CD = 0.25
"""The share by which two CDs of one motion may differ and still count as alike."""

Motions = Mapping[str, Motion]


@table(cpu_minutes=0.5)
def subtle_faults(folders: Folders) -> Rows:
    """Whether the table of methods shows each subtle fault in its column."""
    truth = h36m(folders.data)
    methods = {name: _changed(truth, fault.apply) for name, fault in SUBTLE_FAULTS.items()} | {"truth": truth}
    differences = _tabulate(methods, "truth", simulates=False).differences.set_index(["baseline", "method", "metric"])
    yield "subtle fault", "column", "more than its source, with the 95% interval"
    for name, words in FAULT_NAMES.items():
        row = differences.loc["truth", name, column := SUBTLE_FAULTS[name].columns[0]]
        yield words, f"`{column}`", f"{row.difference:.1f} ({row.low:.1f} to {row.high:.1f})"


@table(cpu_minutes=3)
def protocol(folders: Folders) -> Rows:
    """What moves the CD and the ranks of the table of methods, and what does not."""
    yield "", ""
    cd = _by_method(_versions(folders.data)).cd_mm
    yield (
        "The table's CD with 17 joints, at 0.8 and 1.15 times the size, and in halves",
        f"the same within {np.ptp(cd) / cd.mean():.1%}",
    )
    fewer = (read_motion(joints[:, USUAL_JOINTS], fps=H36M_FPS) for joints in h36m_arrays(folders.data).values())
    own, full = (np.array([scores_of(each)["cd_mm"] for each in some]) for some in (fewer, h36m(folders.data).values()))
    alike = share(np.abs(own / full - 1) <= SAME_CD)
    yield "A motion's own CD with 17 joints", f"{own.mean() / full.mean() - 1:+.0%}; within {SAME_CD:.0%} for {alike}"
    truth = dict(list(h36m(folders.data).items())[::2])
    tricks = {"frozen": _changed(truth, frozen), "smoothed": _changed(truth, SUBTLE_FAULTS["smoothing"].apply)}
    ranks = _by_method(tricks | {"truth": truth}).loc[list(tricks), "rank"]
    yield "A frozen pose, and that Gaussian", f"{share(ranks.notna())} ranked"
    samples = {
        path.stem: {"sample": read_motion(path)} for path in sorted(folders.data.glob("model_outputs/momask*.bvh"))
    }
    yield "`skate_mm_s` of a MoMask sample, without / with its foot IK", each_of(_by_method(samples).skate_mm_s, ".0f")


@table(cpu_minutes=2, only_when_named=True)
def real_motion(folders: Folders) -> Rows:
    """The row of real motion in every table of methods. Writes the package's real_motion.json."""
    scores = _tabulate({"": real_motions(folders.data, *UPRIGHT)}).scores
    versions = {"toes": scores, "ankles": scores.assign(has_toes=False)}
    for _ in range(2):  # The row's movement is relative to the stored row's, so the second writing has 100%.
        rows = {
            feet: scores_by_method(each).drop(columns="method").to_dict("records")[0] for feet, each in versions.items()
        }
        content = {feet: {name: round(value, 3) for name, value in row.items()} for feet, row in rows.items()}
        write_json(Path(comparison.__file__).with_name("real_motion.json"), {"protocol": PROTOCOL} | content)
        values.real_motion.cache_clear()
    columns = ("cd_mm", "psd_pct", "skate_mm_s")
    yield "", *(f"`{column}`" for column in columns)
    yield f"{len(scores)} real motions", *(f"{rows['toes'][column]:.1f}" for column in columns)


def _changed(motions: Motions, change: Callable[[Motion], np.ndarray]) -> Motions:
    return {name: replace(motion, positions=change(motion)) for name, motion in motions.items()}


def _versions(data: Path) -> dict[str, Motions]:
    """Every second sequence of Human3.6M, in the forms that must give the same CD."""
    arrays = dict(list(h36m_arrays(data).items())[::2])
    versions = {
        "32 joints": arrays,
        "17 joints": {name: each[:, USUAL_JOINTS] for name, each in arrays.items()},
        "0.8 times": {name: 0.8 * each for name, each in arrays.items()},
        "1.15 times": {name: 1.15 * each for name, each in arrays.items()},
        "halves": {f"{name} {n}": half for name, each in arrays.items() for n, half in enumerate(np.split(each, 2))},
    }
    return {
        key: {name: read_motion(each, fps=H36M_FPS) for name, each in some.items()} for key, some in versions.items()
    }


def _by_method(methods: Mapping[str, Motions]) -> pd.DataFrame:
    """These methods' rows of by_method.csv, in their given order."""
    return _tabulate(methods).by_method.set_index("method").loc[list(methods)]


def _tabulate(methods: Mapping[str, Motions], reference: str | None = None, *, simulates: bool = True) -> Comparison:
    """The tables of these methods, with verdicts by the checks alone. Only the protocol's windows are simulated."""
    motions = []
    for method, sequences in methods.items():
        for name, motion in sequences.items():
            pair = Pair(motion, methods[reference][name]) if reference not in (None, method) else None
            labels = {"motion": f"{method}/{name}", "method": method, "sequence": name}
            labels["reference"] = pair and f"{reference}/{name}"
            windows = protocol_scores(motion, PhysicsSettings()) if simulates else None
            motions.append(Scored(labels, scores_of(motion, preset="checks"), windows, pair))
    return compare(motions)
