"""Grouped libraries of synthetic descriptors, built once for the benchmarks that share them."""

import shutil
from pathlib import Path

from PIL import Image

from benchmarks.synthetic import MATCH_DISTANCE, synthetic_faces
from facefold import Library


def synthetic_library(base: Path, count: int) -> Path:
    """One of its faces lies in a real file, `photo.jpg` in the library's folder."""
    folder = base / f"synthetic-{count}"
    if not (built := folder / "built").exists():
        shutil.rmtree(folder, ignore_errors=True)
        faces = synthetic_faces(count)
        with Library(folder) as library:
            Image.radial_gradient("L").resize((1024, 768)).save(folder / "photo.jpg")
            library.add_descriptors(
                faces.descriptors,
                match_distance=MATCH_DISTANCE,
                photos=[folder / "photo.jpg", *faces.photo[1:].tolist()],
                quality=faces.quality,
            )
            library.group()
        built.touch()
    return folder
