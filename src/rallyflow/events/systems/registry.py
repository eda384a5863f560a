"""Find the event detectors by scanning this folder, so that adding one edits no list."""

import pkgutil
from importlib import import_module
from pathlib import Path

from rallyflow.events.systems.system import System


def _find_systems() -> dict[str, type[System]]:
    names = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])} - {"registry", "system"}
    members = (member for name in sorted(names) for member in vars(import_module(f"{__package__}.{name}")).values())
    classes = (member for member in members if isinstance(member, type) and issubclass(member, System))
    return {system.name: system for system in classes if system is not System}


def section_of(system: type[System]) -> str:
    """An event detector's section of config.yaml: its own name, or that of the detector which it is a variant of."""
    return [kind.name for kind in system.__mro__ if issubclass(kind, System) and kind is not System][-1]


SYSTEMS = _find_systems()
"""Every event detector's class, by its name."""
