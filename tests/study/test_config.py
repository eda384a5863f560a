import re
import tomllib
from pathlib import Path

import pytest
import yaml

from rallyflow.errors import InputError
from rallyflow.study.config import Config, read_config

CHECKOUT = Path(__file__).resolve().parents[2]


def test_the_demo_config_holds_the_defaults(tmp_path):
    assert read_config(CHECKOUT, {}) == read_config(tmp_path, {}) == Config()


def test_the_command_line_changes_one_key_and_keeps_its_neighbours(study):
    study.config(seed=3, physics={"preset": "paper", "body": "paper"})
    config = read_config(study.path, {"physics": {"preset": "fast"}})
    assert (config.seed, config.physics.preset, config.physics.body) == (3, "fast", "paper")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 1", "unknown key 'sead'. Did you mean 'seed'"),
        ("physics: {presets: fast}", "physics: unknown key 'presets'. Did you mean 'preset'"),
        ("physics: {preset: slow}", "physics.preset is 'slow'"),
        ("physics: [", "is not valid YAML"),
        ("device: gpu", "device is 'gpu'"),
        ("just words", "holds no settings"),
        ("detection: {weights: none.pt}", "detection.weights is 'none.pt', which does not exist"),
    ],
)
def test_a_bad_config_is_refused(study, text, message):
    study.write("config/config.yaml", text)
    with pytest.raises(InputError, match=f"config.yaml: {message}"):
        read_config(study.path, {})


def test_a_repeated_key_is_refused_with_both_lines(study):
    study.write("config/config.yaml", "physics:\n  preset: paper\nseed: 1\nphysics:\n  body: paper\n")
    with pytest.raises(InputError, match="lines 1 and 4: the key 'physics' stands twice"):
        read_config(study.path, {})


def test_conda_and_pip_pin_the_same_versions_of_every_dependency():
    conda = yaml.safe_load((CHECKOUT / "envs" / "rallyflow.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(conda) <= set((CHECKOUT / "envs" / "requirements.txt").read_text().splitlines())
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + extras["spotter"] + extras["vlm"]
    names = [{re.match(r"[\w-]+", line)[0] for line in lines} for lines in (needed, conda)]
    assert names[0] - names[1] == {"snakemake-executor-plugin-slurm"}
