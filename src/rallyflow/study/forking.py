"""Start the motions' jobs from a process that has loaded their libraries already.

Most of those jobs take a few hundredths of a second, and a new Python a whole second to load NumPy, SciPy and MuJoCo.
Each is still a process of its own, with the same script.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
from functools import cache
from multiprocessing import forkserver
from multiprocessing.context import ForkServerContext
from multiprocessing.process import BaseProcess

CAN_FORK = sys.platform == "linux"
"""On a Mac, system libraries that are loaded before a fork may crash after it."""
LOADED = (
    "snakemake.cli",
    "rallyflow.study.job",
    "rallyflow.motion.reading",
    "rallyflow.motion.cleaning",
    "rallyflow.motion.accuracy",
    "rallyflow.physics.retarget",
    "rallyflow.physics.trajectory_optimisation",
    "rallyflow.physics.metrics",
)
"""The first is what the command that started the call imports, which every forked process runs again."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""A fork copies no threads. The simulation starts its own afterwards."""


def start_script(path: str) -> BaseProcess:
    """A process that runs a script as `python path` would."""
    process = _context().Process(target=runpy.run_path, args=(path,), kwargs={"run_name": "__main__"})
    process.start()
    return process


@cache
def _context() -> ForkServerContext:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(list(LOADED))
    os.environ.update(ONE_THREAD)  # Snakemake sets these anew for each job that it starts itself.
    atexit.register(forkserver._forkserver._stop)  # type: ignore[attr-defined]
    return context
