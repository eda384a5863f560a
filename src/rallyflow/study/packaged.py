"""Where the workflow's own files are: inside the package when it came from a wheel, or else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_HOME = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = _HOME / "workflow" / "Snakefile"
SCRIPTS = _HOME / "scripts"
DEMO_CONFIG = _HOME / "config"
