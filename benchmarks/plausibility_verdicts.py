"""Verdicts on real motion, on faults put into it, and over three nudges.

A fault or a prop that the input shows decides the verdict whatever the simulation does, so such a motion is not
simulated. Finished windows are kept in --cache, and a run that was stopped goes on where it was.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from plausibility_data import UPRIGHT, is_held_out, lifting_windows, nudged, real_motions

from rallyflow.errors import RallyflowWarning
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.inspection.findings import Finding, Grade
from rallyflow.motion.motion import Motion
from rallyflow.physics.assessment import assess
from rallyflow.physics.presets import cleaning_for
from rallyflow.physics.retarget import retarget
from rallyflow.physics.screening import decide
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.physics.verdicts import IMPLAUSIBLE, OUTSIDE, PLAUSIBLE, SHARES
from rallyflow.synthetic.faults import FAULTS, TARGET_FAULTS, corrupt, span_s

PARTS = ("real", "faults", "windows", "nudges", "other-faults")
SEEDS = (0, 1, 2)
TIME_TOLERANCE_S = 0.25
"""A reason has the right time if it begins this near to the time in which the fault acts."""
COLUMNS = ["verdict", "cd_mm", "vigour", "footskate_pct", "skate_pct", "psd_pct", "balanced_pct", "fell", "failure_s"]

Motions = dict[str, Motion]
Simulate = Callable[..., dict]


def simulate(cache: Path, motion: Motion) -> dict:
    settings, ground = PhysicsSettings(), find_ground(motion)
    reference = retarget(clean_motion(motion, cleaning_for(settings)), ground, settings)
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
        return assess(motion, ground, reference, optimise(reference, settings, checkpoints=cache), settings)


def judge(run: Simulate | None, motion: Motion) -> tuple[str, list[Finding]]:
    """The verdict and its reasons; with no `run`, those of the input alone."""
    verdict, reasons = decide(inspect_motion(motion, find_ground(motion)).findings)
    if run is None or verdict in (IMPLAUSIBLE, OUTSIDE):
        return verdict, reasons
    stored = run(motion)["findings"]
    return decide(
        [Finding(each["kind"], Grade(each["grade"]), each["start_s"], each["end_s"], each["what"]) for each in stored]
    )


def group_of(name: str) -> tuple[str, str]:
    folder = name.partition("/")[0]
    return "upright" if folder in UPRIGHT else folder, "held out" if is_held_out(name) else "tuned on"


def show(title: str, content: pd.DataFrame | pd.Series) -> None:
    print(title, content.round(2).to_string(), sep="\n", end="\n\n", flush=True)


def show_shares(title: str, verdicts: pd.Series) -> None:
    groups = pd.MultiIndex.from_tuples(map(group_of, verdicts.index))
    counts = pd.get_dummies(verdicts.to_numpy()).reindex(columns=list(SHARES), fill_value=False).set_index(groups)
    show(title, counts.assign(motions=1).groupby(level=[0, 1]).sum())


def real(run: Simulate, motions: Motions) -> None:
    scores = pd.DataFrame.from_dict({name: run(motion) for name, motion in motions.items()}, orient="index")
    show("Real motion", scores[COLUMNS])
    show_shares(
        "Verdicts (targets: upright, at most 2% implausible and 93% plausible; else none implausible)", scores.verdict
    )
    for name, reason in scores.reason[scores.verdict != PLAUSIBLE].items():
        print(f"{name}: {reason}")


def faults(run: Simulate | None, motions: Motions, kinds: list[str]) -> None:
    rows = []
    for fault in kinds:
        for name, motion in motions.items():
            verdict, reasons = judge(run, corrupt(motion, fault))
            start, end = span_s(motion, fault)
            named = [reason for reason in reasons if reason.kind in FAULTS[fault].kinds]
            timely = any(start - TIME_TOLERANCE_S <= reason.start_s <= end + TIME_TOLERANCE_S for reason in named)
            right = verdict == IMPLAUSIBLE and timely
            counts = {
                "motions": 1,
                "implausible": verdict == IMPLAUSIBLE,
                "right": right,
                "passed": verdict == PLAUSIBLE,
            }
            rows.append({"fault": fault, "people": group_of(name)[1], **counts})
            if run and not right:
                print(f"{fault}, {name}: {verdict}", *(reason.clause for reason in reasons), sep="; ")
    table = pd.DataFrame(rows)
    show("By fault", table.groupby(["fault", "people"], sort=False).sum().unstack())
    totals = table.drop(columns="fault").groupby("people").sum()
    show(
        "In % (target for the eight: 95 implausible with the right reason and time)",
        100 * totals.div(totals.motions, axis=0),
    )


def windows(data: Path) -> None:
    verdicts = pd.Series({name: judge(None, motion)[0] for name, motion in lifting_windows(data).items()})
    show_shares("Every 4 s of `lifting`, by the input alone", verdicts)


def nudges(run: Simulate, motions: Motions) -> None:
    verdicts = pd.DataFrame(
        {seed: {name: run(nudged(motion, seed))["verdict"] for name, motion in motions.items()} for seed in SEEDS}
    )
    same = verdicts.nunique(axis=1) == 1
    print(f"The same verdict over {len(SEEDS)} nudges: {same.sum()} of {len(same)} (target: 98%)")
    if not same.all():
        show("The others", verdicts[~same])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--folders", nargs="+", help="only the motions of these, such as h36m and tennis")
    arguments = parser.parse_args()
    run = partial(simulate, arguments.cache)
    motions = real_motions(arguments.data)
    motions = {name: each for name, each in motions.items() if name.startswith(tuple(arguments.folders or [""]))}
    upright = {name: motion for name, motion in motions.items() if name.startswith(UPRIGHT)}
    parts = {
        "real": partial(real, run, motions),
        "faults": partial(faults, run, upright, list(TARGET_FAULTS)),
        "windows": partial(windows, arguments.data),
        "nudges": partial(nudges, run, motions),
        "other-faults": partial(faults, None, upright, [fault for fault in FAULTS if fault not in TARGET_FAULTS]),
    }
    for part in arguments.only:
        parts[part]()


if __name__ == "__main__":
    main()
