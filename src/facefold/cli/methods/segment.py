"""`facefold segment`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facefold.cli.methods import shared
from facefold.cli.output import AsCsv, AsJson, note, print_table
from facefold.errors import PhotoError, photo_as_input
from facefold.files import check_folder_of, replacing
from facefold.wording import count

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_PIXELS = 64_000_000
_HEADER = ("segment", "pixels", "colour", "left", "top", "width", "height")


def segment(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", show_default=False)],
    scale: Annotated[
        float | None,
        typer.Option(min=0, help="Larger gives larger segments.  [default: by the image's size]"),
    ] = None,
    sigma: Annotated[float, typer.Option(min=0, help="Smoothing beforehand, in pixels.")] = 0.8,
    min_size: Annotated[
        int | None, typer.Option(min=0, help="The fewest pixels in a segment.  [default: 0.2%]")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE.npy", help="Also save each pixel's segment.")
    ] = None,
    top: shared.Top = 20,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
    plot: shared.PlotFile = None,
) -> None:
    """Divide an image into regions by Felzenszwalb's method.

    Lists each segment's size, mean colour and bounding box, largest first.
    """
    import numpy as np

    from facefold.graph import announce_compiling, segment_image

    form = shared.choose_format(as_csv, as_json)
    if labels and labels.suffix.lower() != ".npy":
        raise typer.BadParameter("the name must end in .npy", param_hint="--labels")
    if labels:
        check_folder_of(labels)
    pixels = _read_pixels(image)
    area = pixels.shape[0] * pixels.shape[1]
    scale = round(math.sqrt(area) / 2) if scale is None else scale
    min_size = area // 500 if min_size is None else min_size
    with announce_compiling(note):
        segments = segment_image(pixels, scale=scale, sigma=sigma, min_size=min_size)
    rows = _describe(pixels, segments)
    note(f"{count(len(rows), 'segment')} with --scale {scale:g} --min-size {min_size}")
    if form == "table":
        print_table(_HEADER, rows[:top])
        shared.note_more(len(rows), top)
    else:
        shared.print_records(form, _HEADER, rows)
    if labels:
        with replacing(labels) as partial, partial.open("wb") as stream:
            np.save(stream, segments)
    if plot:
        from facefold import plots

        plots.save_figure(plots.plot_segments(pixels, segments), plot)


def _read_pixels(path: Path) -> "NDArray[Any]":
    from facefold.photos import open_photo

    with photo_as_input(path):
        picture = open_photo(path)
        if picture.width * picture.height > MAX_PIXELS:
            raise PhotoError(
                f"more than the {MAX_PIXELS // 10**6} megapixels that can be segmented"
            )
        return picture.pixels()


def _describe(pixels: "NDArray[Any]", segments: "NDArray[Any]") -> list[tuple[object, ...]]:
    import numpy as np
    from scipy import ndimage

    flat = segments.ravel()
    sizes = np.bincount(flat)
    sums = np.column_stack([np.bincount(flat, pixels[..., band].ravel()) for band in range(3)])
    colours = np.rint(sums / sizes[:, None]).astype(np.uint8)
    boxes = ndimage.find_objects(segments + 1)
    rows: list[tuple[object, ...]] = []
    for label in np.argsort(-sizes, kind="stable").tolist():
        down, across = boxes[label]
        box = across.start, down.start, across.stop - across.start, down.stop - down.start
        rows.append((label, int(sizes[label]), "#" + colours[label].tobytes().hex(), *box))
    return rows
