"""The ACMG thresholds and gene lists that a lab can review in features/."""

from __future__ import annotations

import functools
import tomllib
from typing import Any

from avp.assets import asset_folder


@functools.cache
def thresholds(name: str = "acmg") -> dict[str, Any]:
    return tomllib.loads(asset_folder("features").joinpath(f"{name}.toml").read_text("utf-8"))
