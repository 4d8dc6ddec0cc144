"""Figures made of pictures: contact sheets, segments and eigenfaces."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from facefold.eigenfaces import FaceSpace
from facefold.errors import InputError, photo_as_input
from facefold.photos import open_photo
from facefold.plots.style import new_figure, short, styled

MOST_ROWS = 200
_TILE = 96
_GAP = 4

Tile = NDArray[np.uint8] | Path | str


@styled()
def plot_grid(groups: Sequence[tuple[str, Sequence[Tile]]], *, columns: int = 10) -> Figure:
    """A contact sheet: for each (caption, pictures), a row with the first `columns` of them.

    A caption may have several lines. Pictures are grey or RGB arrays of any size, or photos' paths.
    """
    if not 0 < len(groups) <= MOST_ROWS:
        raise InputError(f"a grid takes from 1 to {MOST_ROWS} groups, not {len(groups):,}")
    columns = max(1, min(columns, max(len(pictures) for _, pictures in groups)))
    pitch = _TILE + _GAP
    sheet = Image.new("RGB", (columns * pitch, len(groups) * pitch), "white")
    for row, (_, pictures) in enumerate(groups):
        for column, picture in enumerate(pictures[:columns]):
            tile = ImageOps.pad(_image(picture), (_TILE, _TILE), color="white")
            sheet.paste(tile, (column * pitch, row * pitch))
    captions = ["\n".join(map(short, caption.splitlines()[:3])) for caption, _ in groups]
    margin = 0.35 + 0.085 * max(len(line) for caption in captions for line in caption.split("\n"))
    figure = new_figure(margin + 0.7 * columns, 0.15 + 0.7 * len(groups))
    axes = figure.add_subplot(frame_on=False, xticks=[])
    axes.imshow(np.asarray(sheet))
    axes.set_yticks(np.arange(len(groups)) * pitch + _TILE / 2, captions)
    axes.tick_params(length=0, pad=6)
    return figure


def _image(picture: Tile) -> Image.Image:
    if isinstance(picture, Path | str):
        with photo_as_input(picture):
            photo = open_photo(Path(picture))
            picture = photo.pixels(min(1, _TILE / max(photo.width, photo.height)))
    return Image.fromarray(picture).convert("RGB")


@styled()
def plot_segments(image: NDArray[np.uint8], labels: ArrayLike) -> Figure:
    """An 8-bit image with its segments' borders, and each segment in its mean colour."""
    # Borders one pixel wide would vanish when a large photo is shrunk to the figure.
    step = math.ceil(max(image.shape[:2]) / 560)
    segments = np.asarray(labels)[::step, ::step]
    pixels = np.array(Image.fromarray(image[::step, ::step]).convert("RGB"))
    flat = segments.ravel()
    sums = np.column_stack([np.bincount(flat, pixels[..., band].ravel()) for band in range(3)])
    means = (sums / np.bincount(flat).clip(min=1)[:, None]).astype(np.uint8)
    pixels[1:][segments[1:] != segments[:-1]] = (255, 230, 0)
    pixels[:, 1:][segments[:, 1:] != segments[:, :-1]] = (255, 230, 0)

    height = float(np.clip(4.4 * pixels.shape[0] / pixels.shape[1], 1, 8))
    figure = new_figure(9, height + 0.4)
    panels = {f"{np.max(labels) + 1:,} segments": pixels, "Mean colours": means[segments]}
    for axes, (title, picture) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.imshow(picture)
        axes.set_title(title)
        axes.set_axis_off()
    return figure


@styled()
def plot_eigenfaces(space: FaceSpace, face: ArrayLike) -> Figure:
    """The mean face and first eigenfaces, `face` rebuilt from ever more, and the variance kept."""
    face = np.asarray(face)
    kept = len(space.deviations)
    shown = min(kept, 7)
    first = {"mean": space.mean} | {f"no. {i + 1}": space.components[i] for i in range(shown)}
    counts = sorted({math.ceil(count) for count in np.geomspace(1, kept, shown).round(6)})
    rebuilt = {"photo": face}
    for count in counts:
        fewer = space.truncated(count)
        rebuilt[f"from {count}"] = fewer.reconstruct(fewer.project(face[None]))[0]

    tall = float(np.clip(face.shape[0] / face.shape[1], 0.5, 2))
    figure = new_figure(8, 2 * tall + 2.9)
    grid = figure.add_gridspec(3, shown + 1, height_ratios=(tall, tall, 1.6))
    for row, pictures in enumerate((first, rebuilt)):
        limits = (face.min(), face.max()) if row else (None, None)
        for column, (title, picture) in enumerate(pictures.items()):
            axes = figure.add_subplot(grid[row, column], frame_on=False, xticks=[], yticks=[])
            axes.imshow(picture.reshape(face.shape), cmap="gray", vmin=limits[0], vmax=limits[1])
            axes.set_title(title, loc="center", fontsize="small")
            if not column:
                axes.set_ylabel("rebuilt" if row else "eigenfaces")
    axes = figure.add_subplot(grid[2, :])
    shares = 100 * np.concatenate([[0], space.variance_kept])
    axes.plot(shares)
    axes.plot(kept, shares[kept], "o", label=f"{kept} components keep {shares[kept]:.1f}%")
    axes.set(xlabel="components", ylabel="% of variance", ylim=(0, 104))
    axes.legend(loc="lower right")
    return figure
