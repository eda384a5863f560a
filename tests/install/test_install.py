"""envs/install.py, against indexes that are folders of empty wheels. Nothing is downloaded or installed."""

import importlib.util
import os
import re
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
PINS = dict(re.findall(r"^([\w-]+)==(\S+)", (CHECKOUT / "envs" / "requirements.txt").read_text(), re.MULTILINE))
CPU_BUILD = f"{PINS['torch']}+cpu"


@pytest.fixture
def installer(monkeypatch, tmp_path):
    """The script as a module, on a Linux laptop with no GPU and no torch, whose pip knows one folder as its index."""
    spec = importlib.util.spec_from_file_location("install", CHECKOUT / "envs" / "install.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    settings = {"CONFIG_FILE": os.devnull, "INDEX_URL": (tmp_path / "own").as_uri()}
    switches = dict.fromkeys(("DRY_RUN", "IGNORE_INSTALLED", "DISABLE_PIP_VERSION_CHECK"), "1")
    for name, value in (settings | switches).items():
        monkeypatch.setenv(f"PIP_{name}", value)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(module, "installed_torch", lambda: "")
    monkeypatch.setattr(module.platform, "system", lambda: "Linux")
    return module


def publish(index, version):
    wheel = f"torch-{version}-py3-none-any.whl"
    (index / "torch").mkdir(parents=True)
    (index / "torch" / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>')
    with zipfile.ZipFile(index / "torch" / wheel, "w") as archive:
        archive.writestr(f"torch-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        archive.writestr(
            f"torch-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )


@pytest.mark.parametrize(("own", "source"), [(CPU_BUILD, "own"), (PINS["torch"], "pytorch")])
def test_the_cpu_build_comes_from_pips_own_index_or_else_from_pytorchs(installer, tmp_path, capfd, own, source):
    publish(tmp_path / "own", own)
    publish(tmp_path / "pytorch", CPU_BUILD)
    installer.install_torch("auto", (tmp_path / "pytorch").as_uri())
    printed = capfd.readouterr().out
    assert re.match(r"Downloading.*for the CPU: about [\d.]+ GB", printed)
    assert f"Would install torch-{CPU_BUILD}" in printed
    assert (str(tmp_path / "pytorch") in printed) == (source == "pytorch")


def test_with_no_cpu_build_in_reach_the_large_download_is_announced(installer, tmp_path, capfd):
    installer.install_torch("auto", (tmp_path / "absent").as_uri())
    assert re.search(r"Taking the build for CUDA.*GB", capfd.readouterr().out)


def test_the_cpu_build_that_was_asked_for_is_never_replaced_by_the_large_one(installer, monkeypatch):
    monkeypatch.setattr(installer, "pip", lambda *arguments: False)
    with pytest.raises(SystemExit, match="PIP_FIND_LINKS"):
        installer.install_torch("cpu", "absent")


@pytest.mark.parametrize(("answer", "found"), [("GPU 0: NVIDIA L4", True), ("NVIDIA-SMI has failed", False)])
def test_a_gpu_counts_only_if_its_driver_answers(installer, tmp_path, monkeypatch, capfd, answer, found):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {answer}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(installer, "pip", lambda *arguments: True)
    installer.install_torch("auto", "absent")
    assert ("torch for CUDA" in capfd.readouterr().out) == found


@pytest.mark.parametrize(
    ("system", "processor", "glibc", "fault"),
    [
        ("Linux", "aarch64", "2.28", None),
        ("Linux", "x86_64", "2.17", "glibc 2.28"),
        ("Linux", "armv7l", "2.36", "ARM64"),
        ("Darwin", "x86_64", "", "Apple silicon"),
        ("Windows", "AMD64", "", "WSL"),
    ],
)
def test_a_machine_without_wheels_is_refused(installer, monkeypatch, system, processor, glibc, fault):
    monkeypatch.setattr(installer.platform, "system", lambda: system)
    monkeypatch.setattr(installer.platform, "machine", lambda: processor)
    monkeypatch.setattr(installer.platform, "libc_ver", lambda: ("glibc", glibc))
    assert fault in installer.machine_fault() if fault else installer.machine_fault() is None


@pytest.mark.parametrize("minor", range(9, 16))
def test_make_and_pip_refuse_the_same_pythons(installer, monkeypatch, minor):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, minor, 0))
        fault = installer.python_fault()
    assert (fault is None) == (f"3.{minor}" in SpecifierSet(PROJECT["requires-python"]))


def test_every_dependency_is_pinned_within_its_range_and_conda_has_the_same_pins():
    extras = PROJECT["optional-dependencies"]
    for requirement in map(Requirement, [*PROJECT["dependencies"], *(line for e in extras.values() for line in e)]):
        assert PINS[canonicalize_name(requirement.name)] in requirement.specifier
    *_, by_pip = yaml.safe_load((CHECKOUT / "envs" / "rallyflow.yaml").read_text())["dependencies"]
    conda = dict(line.split("==") for line in by_pip["pip"])
    assert conda.items() <= PINS.items()
    for_jobs = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    assert for_jobs - set(conda) <= {"snakemake-executor-plugin-slurm"}
