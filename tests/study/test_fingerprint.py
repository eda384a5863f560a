import pytest

from rallyflow.study.fingerprint import Fingerprints

FILES = {
    "script.py": "from rallyflow.ball.track import follow\n",
    "rallyflow/__init__.py": "",
    "rallyflow/ball/__init__.py": "",
    "rallyflow/ball/track.py": '''"""Tracks."""
from typing import TYPE_CHECKING
from . import kalman
from ..units import METRE
if TYPE_CHECKING:
    from rallyflow import unused
GAP = 0.4
"""Seconds."""
def follow():
    """The track."""
    from rallyflow.ball.late import X
    return "weights/net.pt"  # Packaged.
''',
    "rallyflow/ball/kalman.py": "",
    "rallyflow/ball/late.py": "",
    "rallyflow/ball/weights/net.pt": "",
    "rallyflow/units.py": "",
    "rallyflow/unused.py": "",
}


def fingerprint(folder, **edits):
    for name, text in (FILES | edits).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Fingerprints(folder / "rallyflow", folder.parent / "cache.json").of(folder / "script.py")


@pytest.mark.parametrize("name", FILES)
def test_every_file_that_runs_counts_and_no_other(tmp_path, name):
    edited = fingerprint(tmp_path / "b", **{name: FILES[name] + "EDITED = True\n"})
    assert (edited != fingerprint(tmp_path / "a")) == (name != "rallyflow/unused.py")


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Tracks.", "Reworded.", False),
        ("Seconds.", "Reworded.", False),
        ('    """The track."""\n', "", False),
        ("# Packaged.", "\n\n# Another comment.", False),
        ("GAP = 0.4", "GAP = (\n    0.40\n)", False),
        ("GAP = 0.4", "GAP = 0.5", True),
    ],
)
def test_prose_and_layout_do_not_count(tmp_path, old, new, counts):
    name = "rallyflow/ball/track.py"
    assert old in FILES[name]
    edited = fingerprint(tmp_path / "b", **{name: FILES[name].replace(old, new)})
    assert (edited != fingerprint(tmp_path / "a")) == counts
