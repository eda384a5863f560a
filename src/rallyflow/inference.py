"""Run our networks through onnxruntime. Each is defined and trained in torch, which a study then does not need."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def open_session(export: Path, weights: Mapping[str, np.ndarray] | None = None) -> Any:
    """An onnxruntime session of an ONNX file, given any `weights` that the file does not hold.

    Each call runs on the thread that makes it, so that no sum's order depends on the number of threads.
    """
    # Unless this is set before it loads, onnxruntime reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(each)) for each in (weights or {}).values()]
    if weights:
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(export, options, providers=["CPUExecutionProvider"])
