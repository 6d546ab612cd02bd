"""Running networks on ONNX Runtime."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from retint.core.allocator import release_freed_memory
from retint.core.arrays import Array
from retint.core.threads import thread_count


class Network:
    """An ONNX model that is loaded on first use. Safe to share between threads and across a fork."""

    def __init__(self, path: Path, weights: Callable[[], dict[str, Array]] = dict) -> None:
        """`weights` gives the initializers that the file leaves out."""
        self._path, self._weights = path, weights
        self._lock = threading.Lock()
        self._session: Any = None
        self._loaded_for: tuple[int, int] | None = None

    def __call__(self, **inputs: Array) -> list[Array]:
        """The model's outputs, in the order of its graph."""
        return list(self.session().run(None, inputs))

    def session(self) -> Any:
        # A forked child inherits the session but not its threads.
        wanted = os.getpid(), thread_count()
        with self._lock:
            if self._loaded_for != wanted:
                self._session, self._loaded_for = _open_session(self._path, self._weights()), wanted
            return self._session


def _open_session(path: Path, weights: dict[str, Array]) -> Any:
    release_freed_memory()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan, and its memory, for each shape of picture
    options.enable_cpu_mem_arena = False  # each network would keep its own peak
    # Idle threads that spin would starve Retint's own pool.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    if weights:
        options.add_external_initializers(list(weights), values)  # the session copies them
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
