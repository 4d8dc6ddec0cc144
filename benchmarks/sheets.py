"""Labelled portraits pasted eight to a photo, some small or blurred, as at an event."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from facefold.people.evaluation.labels import Label

CELL, ACROSS, DOWN = 250, 4, 2


def paste(labels: Sequence[Label], folder: Path, poor: float, rng: np.random.Generator) -> None:
    """Writes the photos and a labels.csv in the order of `labels`. `poor` is the share spoilt."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = {}
    for number, sheet in enumerate(_sheets(labels, rng)):
        photo = Image.new("RGB", (ACROSS * CELL, DOWN * CELL), "grey")
        for place, which in enumerate(sheet):
            portrait, (x, y) = _portrait(labels[which], rng.random() < poor, rng)
            left, top = place % ACROSS * CELL, place // ACROSS * CELL
            photo.paste(portrait, (left, top))
            rows[which] = f"{number}.jpg", labels[which].person, round(left + x), round(top + y)
        photo.save(folder / f"{number}.jpg", quality=88)
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "person", "x", "y"), *map(rows.get, sorted(rows))])


def _sheets(labels: Sequence[Label], rng: np.random.Generator) -> list[list[int]]:
    """Nobody is twice on a sheet."""
    full: list[list[int]] = []
    started: list[dict[str, int]] = []
    for which in rng.permutation(len(labels)).tolist():
        person = labels[which].person
        sheet = next((sheet for sheet in started if person not in sheet), None)
        if sheet is None:
            started.append(sheet := {})
        sheet[person] = which
        if len(sheet) == ACROSS * DOWN:
            started.remove(sheet)
            full.append(list(sheet.values()))
    return full + [list(sheet.values()) for sheet in started]


def _portrait(
    label: Label, spoilt: bool, rng: np.random.Generator
) -> tuple[Image.Image, np.ndarray]:
    image = Image.open(label.path).convert("RGB")
    small = spoilt and rng.random() < 0.5
    scale = CELL / max(image.size) * (rng.uniform(0.2, 0.5) if small else 1)
    point = scale * np.array(label.point or np.array(image.size) / 2)
    image = image.resize([round(scale * side) for side in image.size], Image.Resampling.LANCZOS)
    if spoilt and not small:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(1.5, 4)))
    return image, point
