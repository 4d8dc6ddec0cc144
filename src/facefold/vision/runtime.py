"""ONNX Runtime sessions, on the device that was asked for. Importing this module is cheap."""

from __future__ import annotations

import os
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, get_args

from facefold.errors import InputError, ModelError
from facefold.records import Device

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from onnxruntime import InferenceSession

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
_ONLY_FATAL = 4


def _onnxruntime() -> ModuleType:
    # Official builds report usage over the network unless this is set before they start.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    """The device that this installation of ONNX Runtime offers for a request."""
    if device not in get_args(Device):
        raise InputError(f"the device must be auto, cpu or cuda, not {device!r}")
    if device == "cpu":
        return "cpu"
    if _CUDA in _onnxruntime().get_available_providers():
        return "cuda"
    if device == "cuda":
        raise ModelError(
            "this ONNX Runtime has no CUDA provider: "
            'install onnxruntime-gpu in place of onnxruntime, or use `device="cpu"`'
        )
    return "cpu"


def open_session(model: Path | bytes, *, device: Device, threads: int) -> InferenceSession:
    """Load a network. With "auto", a GPU that does not start leaves the work to the CPU."""
    runtime = _onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    # Failures arrive as exceptions; the log would only repeat them on the user's terminal.
    options.log_severity_level = _ONLY_FATAL
    providers: list[object] = [_CPU]
    if resolve_device(device) == "cuda":
        # The default search times every algorithm anew for each photo's shape.
        providers.insert(0, (_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        source = model.read_bytes() if isinstance(model, Path) else model
        session = runtime.InferenceSession(source, options, providers)
    except Exception as error:  # ONNX Runtime's exceptions have no narrower common base.
        name = model if isinstance(model, Path) else "a network"
        raise ModelError(f"cannot load {name}: {error}") from error
    if device == "cuda" and _CUDA not in session.get_providers():
        raise ModelError('CUDA did not start: check the GPU and its driver, or use `device="cpu"`')
    return session


def is_fixed(length: int | str | None) -> bool:
    """Whether a network takes only this length along an axis of its input."""
    return isinstance(length, int) and length > 0


def run(session: InferenceSession, tensor: NDArray[Any]) -> list[NDArray[Any]]:
    """Every output of a network that has one input."""
    try:
        return list(session.run(None, {session.get_inputs()[0].name: tensor}))
    except Exception as error:
        raise ModelError(f"a network failed on input of shape {tensor.shape}: {error}") from error
