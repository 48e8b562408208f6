"""A stored learner, run without the library that fitted it."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import Any

import numpy as np

from avp.ranking.scorer import logit


class OnnxLearner:
    def __init__(self, graph: bytes) -> None:
        self.graph = graph
        self._session: Any = None
        self._starting: threading.Thread | None = None

    def start(self) -> None:
        """onnxruntime builds a session without Python's lock, so the caller can go on meanwhile."""
        if self._starting or self._session:
            return
        import_runtime()  # here, since an import on that thread would wait for the lock at every file

        def try_to_build() -> None:
            with contextlib.suppress(Exception):  # the first call builds it again, and raises
                self._build()

        self._starting = threading.Thread(target=try_to_build)
        with contextlib.suppress(RuntimeError):  # no thread to be had
            self._starting.start()

    def _build(self) -> None:
        runtime = import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # cases run side by side; one case is too small to share
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False
        self._session = runtime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Log odds. A learner's last output is two probabilities a row, or one margin."""
        if self._starting and self._starting.is_alive():
            self._starting.join()
        if self._session is None:
            self._build()
        last = self._session.get_outputs()[-1].name
        output = self._session.run([last], {"features": np.ascontiguousarray(rows)})[0]
        output = output.reshape(len(rows), -1).astype(float)
        return logit(output[:, 1]) if output.shape[1] == 2 else output[:, 0]


def import_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import: ranking uses no network
    import onnxruntime

    return onnxruntime
