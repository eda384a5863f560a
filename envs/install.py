"""Prepare an install: refuse a machine that the dependencies have no wheels for, and choose torch's build.

Only the extras `spotter` and `train` need torch. On Linux, PyPI's brings about 3 GB of NVIDIA's libraries. Where there
is no GPU this installs the CPU build first, and pip then keeps it. Run it with the Python that is to have the extra.

It uses only the standard library, and syntax that an old Python parses, so that one can be told it is too old.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

PYTHONS = ((3, 11), (3, 12), (3, 13))
"""NumPy and PyAV need 3.11. Snakemake's `immutables` has no wheel for 3.14."""
PROCESSORS = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",)}
"""torch, MuJoCo, LiteRT and ONNX Runtime have no wheels for Intel Macs."""
MIN_GLIBC = (2, 28)
"""Of torch's, PyAV's and ONNX Runtime's wheels. Debian 10, Ubuntu 20.04 and RHEL 8 have it."""
MIN_MACOS = (15,)
"""Of OpenCV's wheel."""

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
"""PyTorch's own index of its CPU builds."""
QUICK_TO_FAIL = ("--retries=1", "--timeout=15")
"""Behind a firewall pip would otherwise wait for minutes."""

CPU_SIZE = "about 0.2 GB, which take 0.9 GB on disk"
CUDA_SIZE = "about 3 GB, which take 6 GB on disk"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true", help="only check this Python and this machine")
    parser.add_argument("--torch", choices=("auto", "cpu", "cuda"), default="auto", help="auto looks for a GPU")
    parser.add_argument("--cpu-index", default=CPU_INDEX, help="where CPU builds are, if pip's own index has none")
    options = parser.parse_args()
    fault = python_fault() or machine_fault()
    if fault:
        sys.exit("Error: " + fault)
    if not options.check:
        install_torch(options.torch, options.cpu_index)


def python_fault():
    """Why this Python cannot run rallyflow, and the cure; None if it can."""
    is_usual_build = platform.python_implementation() == "CPython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    if is_usual_build and sys.version_info[:2] in PYTHONS:
        return None
    oldest = dotted(PYTHONS[0])
    newest = dotted(PYTHONS[-1])
    return (
        f"{sys.executable} is {platform.python_implementation()} {platform.python_version()}, and rallyflow's "
        f"dependencies have wheels for CPython {oldest} to {newest} (not free-threaded). "
        f"Install one, and name it: make run PYTHON=python{newest}"
    )


def machine_fault():
    """Why this machine cannot run rallyflow, and the cure; None if it can."""
    system = platform.system()
    if platform.machine() not in PROCESSORS.get(system, ()):
        return (
            f"this Python runs on {system} for {platform.machine()}, and rallyflow needs Linux for x86-64 or ARM64, "
            "or macOS for Apple silicon. On Windows, use WSL. On a Mac with Apple silicon, use a Python built for it."
        )
    library, release = platform.libc_ver()
    if system == "Linux" and (library != "glibc" or numbers(release) < MIN_GLIBC):
        return f"rallyflow's dependencies need glibc {dotted(MIN_GLIBC)} or later. Use a newer Linux, and not Alpine."
    if system == "Darwin" and numbers(platform.mac_ver()[0]) < MIN_MACOS:
        return f"rallyflow's dependencies need macOS {dotted(MIN_MACOS)} or later. Update it."
    return None


def numbers(version):
    return tuple(map(int, re.findall(r"\d+", version)))


def dotted(version):
    return ".".join(map(str, version))


def install_torch(build, cpu_index):
    """Install the pinned torch's CPU build where that is wanted, and say what the extra will download."""
    pinned = re.search(r"^torch==(\S+)", Path(__file__).with_name("requirements.txt").read_text(), re.MULTILINE)[1]
    present = installed_torch()
    if build == "auto" and present in (pinned, pinned + "+cpu"):
        return
    if platform.system() != "Linux":  # A Mac's torch has no CUDA.
        say(f"Downloading torch: {CPU_SIZE}.")
    elif build == "cuda" or (build == "auto" and has_gpu()):
        say(f"Downloading torch for CUDA: {CUDA_SIZE}. TORCH=cpu takes the small build.")
        if present.endswith("+cpu"):
            pip("uninstall", "--yes", "torch")
    else:
        say(f"Downloading torch for the CPU: {CPU_SIZE}. TORCH=cuda takes the GPU's build.")
        if not install_cpu_build(f"torch=={pinned}+cpu", cpu_index):
            cause = f"torch's CPU build was found neither by pip's own settings nor at {cpu_index}."
            if build == "cpu":
                sys.exit(f"Error: {cause} Check the network, or put its wheel in a folder and set PIP_FIND_LINKS.")
            say(f"{cause} Taking the build for CUDA, which also runs without a GPU: {CUDA_SIZE}. Ctrl-C stops.")


def install_cpu_build(requirement, cpu_index):
    """Whether it was installed. pip's own settings come first: they may name a mirror or a folder that has it."""
    install = ("install", "--no-deps", requirement)  # Everything else is to come from pip's own index.
    return pip(*install) or pip(*install, "--index-url", cpu_index, *QUICK_TO_FAIL)


def installed_torch():
    """Its version, or an empty string."""
    from importlib import metadata  # Not in the Pythons that are refused.

    return next((found.version for found in metadata.distributions(name="torch")), "")


def has_gpu():
    """Whether NVIDIA's driver lists one."""
    tool = shutil.which("nvidia-smi")
    return tool is not None and subprocess.run([tool, "--list-gpus"], capture_output=True).stdout.startswith(b"GPU")


def pip(*arguments):
    """Whether pip succeeded. Its progress is shown and its complaints are not, as a miss is expected."""
    return subprocess.run([sys.executable, "-m", "pip", *arguments], stderr=subprocess.DEVNULL).returncode == 0


def say(line):
    print(line, flush=True)


if __name__ == "__main__":
    main()
