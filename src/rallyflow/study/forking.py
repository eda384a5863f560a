"""Start the motions' jobs from a process that has loaded their libraries already.

Most of those jobs take a few hundredths of a second, and a new Python a whole second to load NumPy, SciPy and MuJoCo.
Each is still a process of its own, with the same script.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
import threading
from functools import cache
from multiprocessing import connection, forkserver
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
_EXIT_CODES = threading.Lock()
"""Held to read an exit code. Starting a process polls all the others, and a code that two threads read becomes 255."""


def start_script(path: str) -> BaseProcess:
    """A process that runs a script as `python path` would."""
    with _EXIT_CODES:
        process = _context().Process(target=runpy.run_path, args=(path,), kwargs={"run_name": "__main__"})
        process.start()
    return process


def wait_for(process: BaseProcess) -> int:
    """The exit code of a process that `start_script` gave, once it has ended."""
    connection.wait([process.sentinel])
    with _EXIT_CODES:
        process.join()
        return process.exitcode or 0


@cache
def _context() -> ForkServerContext:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(list(LOADED))
    os.environ.update(ONE_THREAD)  # Snakemake sets these anew for each job that it starts itself.
    atexit.register(forkserver._forkserver._stop)  # type: ignore[attr-defined]
    return context
