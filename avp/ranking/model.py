"""A model folder: a card, and everything that was fitted. Opening it runs no code."""

from __future__ import annotations

import copy
import hashlib
import itertools
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from isal import igzip

from avp import guard
from avp.assets import asset_folder
from avp.evidence.features.catalogue import CATALOGUE, RENAMED, stand_in
from avp.evidence.features.predictors import Calibration
from avp.evidence.features.terms import Terms
from avp.evidence.features.weights import FeatureWeights
from avp.genome.vcf.streams import DAMAGE
from avp.match.reported import Reported
from avp.match.weights import MatchWeights
from avp.ranking.migrations import parts_of_format_1
from avp.ranking.onnx_learner import OnnxLearner
from avp.ranking.scorer import Scorer
from avp.records.errors import InputError

FORMAT = 2
CARD, LEARNER, REPORTED, TABLE = "card.json", "learner.onnx.gz", "reported.json.gz", "table.npz"
PLOT = "feature_share.png"
PARTS = ("scoring", "harm", "match", "predictors")  # each a JSON file
FILES = (CARD, LEARNER, REPORTED, TABLE, PLOT, *(f"{part}.json" for part in PARTS))
CARD_TYPES = {"name": str, "learner": str, "settings": dict, "search": list, "importances": dict, "files": dict}
MAX_BYTES = 1 << 29
SHIPPED = asset_folder("models")


def model_folder(model: Path | str | None) -> Path:
    """A folder, or the name of a shipped model."""
    folder = Path(model or SHIPPED / "default")
    return SHIPPED / folder if not folder.exists() and (SHIPPED / folder / LEARNER).exists() else folder


def check_model_folder(folder: Path, overwrite: bool) -> None:
    """That a model may be written here."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / CARD).is_file() or not {path.name for path in folder.iterdir()} <= set(FILES):
        raise InputError(f"{folder}: holds something other than a model. Name a new folder.")
    if not overwrite:
        raise InputError(f"{folder}: already holds a model. Name a new folder, or give --overwrite.")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def graph_version() -> str:
    """The graph is knowledge that all models share, so a model only records which one it was trained with."""
    return checksum((SHIPPED / "graph" / CARD).read_bytes())[:8]


class Model:
    """`version` changes with any fitted value, since the card holds every file's checksum."""

    def __init__(self, model: Path | str | None = None) -> None:
        self.folder = model_folder(model)
        if not (self.folder / CARD).is_file():
            raise InputError(f"{self.folder}: no {CARD}, so not a model. Give a folder that `avp train` wrote.")
        guard.protect(self.folder, private=False)
        try:
            card = (self.folder / CARD).read_bytes()
            self.card: dict[str, Any] = orjson.loads(card)
            if self.card["format"] not in (1, FORMAT):
                raise InputError(
                    f"{self.folder}: model format {self.card['format']}, but this avp reads {FORMAT}. Upgrade avp."
                )
            if wrong := [key for key, kind in CARD_TYPES.items() if not isinstance(self.card[key], kind)]:
                raise TypeError(f"the card's {wrong[0]}")
            self.version = f"{self.card['name']} {checksum(card)[:8]}"
            parts = self._parts()
            self.scorer = Scorer.from_json(parts["scoring"], OnnxLearner(self._unpacked(LEARNER)))
            self.weights = FeatureWeights(
                MatchWeights.from_json(parts["match"]),
                Reported(**orjson.loads(self._unpacked(REPORTED))),
                Terms.from_json(parts["harm"]).within(CATALOGUE),
                Calibration(parts["predictors"]),
            )
        except (ValueError, KeyError, TypeError, AttributeError, OSError, *DAMAGE) as error:
            raise self._damaged(f"{type(error).__name__}: {error}") from None
        if self.folder == model_folder(None):
            self.weights.reported.shipped_version = self.card["files"][REPORTED]
        self._loaded, self._graph = False, graph_version()

    def _parts(self) -> dict[str, Any]:
        if self.card["format"] == 1:
            texts = {part: orjson.dumps(content) for part, content in parts_of_format_1(self.card).items()}
        else:
            texts = {part: self.verified(f"{part}.json").read_bytes() for part in PARTS}
        return {part: orjson.loads(_with_todays_names(text.decode())) for part, text in texts.items()}

    def with_scorer(self, scorer: Scorer) -> Model:
        """This model's features, scored by a ranker that is not saved."""
        model = copy.copy(self)
        model.scorer, model.card = scorer, {"format": FORMAT, "name": "unsaved", "base": self.version}
        model.version = f"unsaved {checksum(orjson.dumps(scorer.to_json()))[:8]}"
        return model

    def cautions(self, columns: Collection[str]) -> list[str]:
        """Where the features at hand are not those that the model was trained on."""
        inputs, today = self.scorer.inputs, {name: feature.version for name, feature in CATALOGUE.items()}
        changed = [name for name, each in inputs.items() if each.version not in (None, today.get(name))]
        changed += ["the graph"] * (self.card.get("graph", self._graph) != self._graph)
        own = [name for name, each in inputs.items() if each.version is None and stand_in(name) is None]
        cautions = []
        if changed:
            cautions.append(
                f"The model {self.card['name']} was trained on an earlier version of {_some(changed)}. "
                "It still ranks, but train it again on its cases to use all that avp now knows."
            )
        if absent := [name for name in own if name not in columns]:
            cautions.append(
                f"The model has columns of your own that were not given ({_some(absent)}), so each has its median. "
                "In Python, give Prioritizer the function that computes them, as own_features."
            )
        return cautions

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.folder}: the model is damaged ({cause}). Copy it again, or retrain it.")

    def verified(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file() or checksum(path.read_bytes()) != self.card["files"].get(name):
            raise self._damaged(f"{name} is missing or not the file that the card lists")
        return path

    def _unpacked(self, name: str) -> bytes:
        with igzip.open(self.verified(name)) as stream:
            blocks = iter(lambda: stream.read(1 << 20), b"")  # one read would reserve it all
            return b"".join(itertools.islice(blocks, MAX_BYTES >> 20))

    def start(self) -> None:
        """Begin the learner's start on another thread, for a caller that has other work to do first."""
        if isinstance(self.scorer.learner, OnnxLearner):
            self.scorer.learner.start()

    def load(self) -> None:
        """Start the learner, which ranking genes doesn't need, and try the whole on one row."""
        if self._loaded:
            return
        try:
            row = {name: np.array([each.missing], np.float32) for name, each in self.scorer.inputs.items()}
            with np.errstate(all="raise", under="ignore"):
                if not abs(self.scorer.log_odds(row).item()) < 1e6:
                    raise ValueError("its scores are impossible")
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self._damaged(str(error).partition("\n")[0][:200]) from None
        self._loaded = True

    def log_odds(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        self.load()
        return self.scorer.log_odds(columns)


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _with_todays_names(text: str) -> str:
    for old, new in RENAMED.items():
        if old in text:
            text = re.sub(rf"\b{old}\b", new, text)
    return text
