"""The graph model's files: `weights.npz`, keyed by gene symbol and HPO id, and `card.json`, which describes it."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from avp.assets import asset_folder
from avp.files import atomic_path, read_text
from avp.knowledge.store import Arrays, fingerprint
from avp.records.errors import AvpError

FORMAT = 1
SHIPPED = asset_folder("models") / "graph"
CARD = "card.json"  # holds the weights' checksum, so the index need only watch this small file
LEVELS = 31  # six bits a number change no ranking, and compress well
EMBEDDINGS = ("term_embeddings", "network_embeddings", "diffusion_embeddings")


def write_weights(folder: Path, arrays: Arrays, card: dict[str, Any]) -> None:
    stored = dict(arrays)
    for name in EMBEDDINGS:
        scale = np.abs(arrays[name]).max(axis=1, keepdims=True).clip(1e-9) / LEVELS
        stored[name], stored[f"{name}_scale"] = np.round(arrays[name] / scale).astype(np.int8), scale
    with atomic_path(folder) as draft:
        draft.mkdir()
        np.savez_compressed(draft / "weights.npz", allow_pickle=False, **stored)
        checksum = fingerprint((draft / "weights.npz").read_bytes())
        (draft / CARD).write_text(json.dumps({"format": FORMAT, "checksum": checksum, **card}, indent=2) + "\n")


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    content = (folder / "weights.npz").read_bytes()
    try:
        card = json.loads(read_text(folder / CARD))
        sound = card["format"] == FORMAT and card["checksum"] == fingerprint(content)
    except (ValueError, KeyError, TypeError):
        sound = False
    if not sound:
        raise AvpError(f"{folder}: the graph model is damaged or from another version. Install avp again.")
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    for name in EMBEDDINGS:
        arrays[name] = arrays[name] * arrays.pop(f"{name}_scale")
    return arrays
