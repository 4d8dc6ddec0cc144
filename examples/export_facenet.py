"""Write FaceNet as a folder pack. Run it where facenet-pytorch is installed; facefold need not be.

    pip install facenet-pytorch onnx
    python examples/export_facenet.py facenet
    facefold models use facenet

facenet-pytorch carries MTCNN's weights, and downloads FaceNet's the first time.
"""

import argparse
import warnings
from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1, ONet, PNet, RNet

CROP = 160
MARGIN = 32
# Measured on LFW with the casia-webface weights, and assumed for vggface2.
MATCH_DISTANCE = 0.62

PACK_TOML = """\
[detector]
kind = "mtcnn"
files = ["pnet.onnx", "rnet.onnx", "onet.onnx"]

[embedder]
file = "facenet.onnx"
align = "box"
size = {size}
margin = {margin}
channels = "rgb"
mean = 127.5
std = 128
match_distance = {match_distance}
"""


def export(module: torch.nn.Module, path: Path, side: int, *, any_size: bool = False) -> None:
    free = {0: "batch", 2: "height", 3: "width"} if any_size else {0: "batch"}
    # facenet-pytorch asks for PyTorch 2.2, which lacks this switch. Later releases need it, or
    # they put the weights in a second file.
    exporter = {"dynamo": False} if torch.__version__ >= "2.5" else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            module.eval(),
            (torch.zeros(1, 3, side, side),),
            str(path),
            input_names=["image"],
            dynamic_axes={"image": free},
            opset_version=17,
            **exporter,
        )


def write_pack(folder: Path, facenet: InceptionResnetV1) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export(PNet(), folder / "pnet.onnx", 12, any_size=True)
    export(RNet(), folder / "rnet.onnx", 24)
    export(ONet(), folder / "onet.onnx", 48)
    export(facenet, folder / "facenet.onnx", CROP)
    # Last, so that an export that was cut short is not taken for a pack.
    described = PACK_TOML.format(size=CROP, margin=MARGIN, match_distance=MATCH_DISTANCE)
    (folder / "pack.toml").write_text(described, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write FaceNet as a folder pack for facefold.")
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--weights", choices=["vggface2", "casia-webface"], default="vggface2")
    arguments = parser.parse_args()
    folder = arguments.folder
    if (folder / "pack.toml").exists():
        parser.error(f"{folder} already holds a pack")
    write_pack(folder, InceptionResnetV1(pretrained=arguments.weights))
    print(f"Now run: facefold models use {folder}")


if __name__ == "__main__":
    main()
