"""The folders that a lab reviews or replaces: features/, models/ and api/."""

import importlib
from pathlib import Path

# A wheel has them in here. Python started in a clone imports the clone's avp, and there they stand beside the package.
__path__.append(str(Path(__file__).parents[2]))


def asset_folder(name: str) -> Path:
    """As `importlib.resources.files`, whose own imports take a fiftieth of a ranking's time."""
    return Path(importlib.import_module(f"{__name__}.{name}").__path__[0])
