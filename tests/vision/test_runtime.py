import os
import subprocess
import sys

import numpy as np
import pytest

from facefold.errors import InputError, ModelError
from facefold.vision.runtime import open_session, resolve_device, run


def test_a_missing_gpu_is_an_error_that_names_the_way_out():
    if resolve_device("auto") == "cuda":
        pytest.skip("this ONNX Runtime has the CUDA provider")
    with pytest.raises(ModelError, match=r'onnxruntime-gpu.*device="cpu"'):
        resolve_device("cuda")


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="auto, cpu or cuda"):
        resolve_device("gpu")


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_file_that_is_no_network_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"cannot load .*net\.onnx"):
        open_session(tmp_path / "net.onnx", device="cpu", threads=1)


def test_a_failed_run_is_a_model_error(pack_folder):
    session = open_session(pack_folder / "embedder.onnx", device="auto", threads=1)
    with pytest.raises(ModelError, match=r"shape \(1, 3, 5, 5\)"):
        run(session, np.zeros((1, 3, 5, 5), np.float32))


def test_telemetry_is_switched_off_before_onnx_runtime_loads():
    # The audit hook sees the import begin, and ends the process before anything of it runs.
    program = (
        "import os, sys\n"
        "def watch(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        print(os.environ['ORT_DISABLE_TELEMETRY'], flush=True)\n"
        "        os._exit(0)\n"
        "sys.addaudithook(watch)\n"
        "import facefold.vision.faces, facefold.vision.runtime\n"
        "facefold.vision.runtime.resolve_device('auto')\n"
    )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).strip() == b"1"
