import io
import os
import struct
import subprocess
import sys
from contextlib import suppress
from datetime import datetime

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facefold.errors import PhotoError
from facefold.photos import decoders, jpeg_bytes, open_photo, read_bytes
from facefold.photos.formats import MAX_FILE_BYTES
from tests.photos.forms import FORMS, GREY, chunk, dng, jxl, saved, turned
from tests.support import exif_of


def scene(width=160, height=96):
    """Smooth, and unlike any turned or mirrored copy of itself."""
    down, across = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return Image.fromarray((np.dstack([across, down, 1 - across * down]) * 255).astype(np.uint8))


def error(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image)).mean()


def python(code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_upright_pixels(name):
    picture = open_photo(FORMS[name](scene()))
    expected = scene().convert("L").convert("RGB") if name in GREY else scene()
    assert (picture.width, picture.height) == expected.size
    pixels = picture.pixels()
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous
    assert error(pixels, expected) < 5
    if name.startswith("turned"):
        assert picture.orientation == int(name[7])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_file_without_a_usable_preview_is_developed(orientation):
    pixels = open_photo(dng(scene(), orientation, preview=False)).pixels()
    assert pixels.shape == (96, 160, 3)
    assert np.corrcoef(pixels.ravel(), np.asarray(scene()).ravel())[0, 1] > 0.7


def test_raw_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    with pytest.raises(PhotoError, match="raw extra: pip install rawpy"):
        open_photo(dng(scene()))


def test_what_is_transparent_shows_as_white():
    assert open_photo(saved(Image.new("RGBA", (4, 4), (9, 200, 9, 0)), "PNG")).pixels().min() == 255


@pytest.mark.parametrize("name", ["turned 6.jpeg", "cmyk.jpg", "grey.jpg", "stray bytes.jpg"])
@pytest.mark.parametrize(
    ("scale", "width"), [(0.01, 126), (0.13, 251), (0.5, 501), (0.51, 1001), (3, 1001)]
)
def test_a_jpeg_is_decoded_no_larger_than_needed(name, scale, width):
    assert open_photo(FORMS[name](scene(1001, 203))).pixels(scale).shape[1] == width


def test_a_huge_photo_in_another_format_is_handed_out_reduced(monkeypatch):
    monkeypatch.setattr(decoders, "_HUGE", 500_000)
    image = scene(1001, 803)
    picture = open_photo(turned(image, "TIFF", 6))
    assert error(picture.pixels(0.25), image.reduce(4)) < 1
    assert error(picture.pixels(), image) == 0


def test_a_decode_at_hand_is_reused():
    picture = open_photo(saved(scene(), "JPEG"))
    assert picture.pixels(0.5) is picture.pixels(0.1)
    assert picture.pixels().shape == (96, 160, 3)


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        ("2019:03:21 11:04:22", datetime(2019, 3, 21, 11, 4, 22)),
        ("2019-03-21T11:04", datetime(2019, 3, 21, 11, 4)),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
    ],
)
def test_the_time_of_the_shot(text, taken):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = text
    assert open_photo(saved(scene(), "JPEG", exif=exif)).taken == taken


def test_damaged_metadata_does_not_cost_the_photo():
    jpeg = saved(scene(), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f", icc_profile=b"rubbish")
    assert error(open_photo(jpeg).pixels(), scene()) < 5


def test_files_from_real_cameras_and_programs(data):
    folder = data / "formats"
    pictures = {path.name: open_photo(path) for path in folder.iterdir()}
    for name, picture in pictures.items():
        if not name.startswith("IMG"):
            assert picture.pixels().shape == (picture.height, picture.width, 3), name
            assert picture.pixels().std() > 5, name
    assert (pictures["arrow.heic"].width, pictures["arrow.heic"].orientation) == (3024, 6)
    assert pictures["canon_eos_6d.dng"].taken == datetime(2019, 6, 6, 7, 29, 51)
    for orientation in (2, 5, 6, 8):
        upright = pictures["Portrait_1.jpg"].pixels()
        assert error(pictures[f"Portrait_{orientation}.jpg"].pixels(), upright) < 3


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "PPM"]
)
def test_a_cut_file_is_refused_with_the_reason(kind):
    whole = turned(scene(), kind, 1)
    with pytest.raises(PhotoError, match="damaged or incomplete"):
        open_photo(whole[: len(whole) * 3 // 4]).pixels(0.25)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_last_few_bytes_and_no_more(progressive):
    image = scene(800, 600)
    whole = saved(image, "JPEG", quality=90, progressive=progressive)
    assert error(open_photo(whole[:-20]).pixels(), image) < 2
    with pytest.raises(PhotoError, match="damaged or incomplete"):
        open_photo(whole[: len(whole) // 2]).pixels()


@pytest.mark.parametrize("size", [(64, 64), (96, 72), (33, 700), (9000, 20)])
def test_a_jpeg_xl_tells_its_size_from_its_header(size):
    picture = open_photo(jxl(scene(*size)))
    assert (picture.width, picture.height) == size == picture.pixels().shape[1::-1]


def test_a_jpeg_xl_keeps_its_date_and_xmp():
    exif = exif_of(DateTimeOriginal="2019:03:21 11:04:22")
    jpeg = saved(scene(), "JPEG", exif=exif, xmp=b"<x>" + b"a" * 500 + b"</x>")
    picture = open_photo(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)))
    assert picture.taken == datetime(2019, 3, 21, 11, 4, 22)
    assert picture.xmp == [b"<x>" + b"a" * 500 + b"</x>"]


def test_every_page_of_a_tiff_opens_and_a_thumbnail_is_no_page():
    pages, file = [scene(), scene(50, 70)], io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(np.asarray(pages[0]))
        writer.write(np.asarray(pages[0].reduce(4)), subfiletype=1)
        writer.write(np.asarray(pages[1]))
    assert open_photo(file.getvalue()).pages == 2
    for number, page in enumerate(pages):
        assert error(open_photo(file.getvalue(), number).pixels(), page) == 0


def test_photos_that_other_programs_stumble_on(data):
    cases = ("samsung-panorama", "jpeg-short-by-20-bytes", "jpeg-xl")
    for case in cases:
        first, *others = (open_photo(p).pixels() for p in sorted((data / "cases" / case).iterdir()))
        assert first.std() > 20
        assert all(error(first, other) < 0.5 for other in others)


def test_a_picture_that_we_cannot_read_is_called_that():
    with pytest.raises(PhotoError, match=r"does not read \(JPEG 2000\)"):
        open_photo(saved(scene(), "JPEG2000"))


def test_only_listed_formats_reach_a_decoder():
    others = [saved(scene(), kind) for kind in ("EPS", "PCX", "TGA", "ICO", "PDF")]
    for content in [*others, b"BMW is a car", b"<html>"]:
        with pytest.raises(PhotoError, match="not a photo"):
            open_photo(content)
    with pytest.raises(PhotoError, match="empty file"):
        open_photo(b"")


SMALL = [
    make(scene(48, 32)) for name, make in FORMS.items() if name[:6] != "turned" or name[7] == "6"
]


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4))
def test_damage_to_a_header_gives_pixels_or_a_reason(changes):
    for sample in SMALL:
        damaged = bytearray(sample)
        for position, value in changes:
            damaged[position % len(damaged)] = value
        with suppress(PhotoError):
            picture = open_photo(bytes(damaged))
            if picture.width * picture.height < 1e6:
                assert picture.pixels().shape == (picture.height, picture.width, 3)


def jpeg_claiming(width, height):
    jpeg = saved(Image.new("L", (8, 8)), "JPEG")
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", height, width) + jpeg[at + 4 :]


def many_scans():
    """Each scan of a progressive JPEG costs a pass over the whole image."""
    jpeg = saved(Image.new("L", (4000, 4000)), "JPEG", progressive=True)
    last = jpeg.rindex(b"\xff\xda")
    return jpeg[:-2] + jpeg[last:-2] * 50_000 + jpeg[-2:]


CAPPED = """
import resource, sys
from pathlib import Path
from facefold.errors import PhotoError
from facefold.photos import decoders, open_photo

in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        print(open_photo(path).pixels(0.05).shape)
    except PhotoError as error:
        print(error)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps a process as Linux does")


@linux_only
def test_oversized_files_are_refused_within_a_memory_and_time_cap(tmp_path):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0))
    bmp = saved(scene(), "BMP")
    files = [
        jpeg_claiming(65_000, 65_000),
        many_scans(),
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"x"),
        b"P5 1 250000000 255 ",
        b"GIF89a\xff\xff\xff\xff" + saved(scene(), "GIF")[10:],
        bmp[:18] + struct.pack("<ii", 60_000, 60_000) + bmp[26:],
    ]
    for number, content in enumerate(files):
        (tmp_path / str(number)).write_bytes(content)
    with (tmp_path / "sparse.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    reasons = python(CAPPED, tmp_path).splitlines()
    assert ["over the limit" in reason for reason in reasons] == [True] * 7, reasons


@linux_only
def test_a_200_megapixel_photo_and_a_panorama_fit_that_cap(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    Image.new("L", (65_500, 1600), 90).save(tmp_path / "b.jpg")
    assert python(CAPPED, tmp_path).splitlines() == ["(1530, 2040, 3)", "(200, 8188, 3)"]


def test_only_what_is_used_is_imported(tmp_path):
    scene().save(tmp_path / "one.jpg")
    loaded = "print(*sorted({'numpy', 'PIL', 'pillow_heif', 'rawpy', 'lxml'} & set(sys.modules)));"
    code = (
        "import sys; from facefold.photos import *; [found] = walk([sys.argv[1]]);"
        f"{loaded} picture = open_photo(found.path); picture.pixels();"
        f"read_regions(picture, found.path); {loaded}"
    )
    assert python(code, tmp_path) == "\nPIL numpy\n"


@pytest.mark.skipif(sys.platform == "win32", reason="named pipes are not files there")
def test_a_pipe_a_folder_and_a_missing_file_get_their_reasons(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    for name, reason in [("pipe.jpg", "not a regular"), (".", "directory"), ("gone", "no such")]:
        with pytest.raises(PhotoError, match=reason):
            read_bytes(tmp_path / name)


def test_a_file_that_grows_while_it_is_read_is_noticed(tmp_path, monkeypatch):
    path = tmp_path / "arriving.jpg"
    path.write_bytes(b"first half")
    real = os.fstat

    def then_grow(descriptor):
        status = real(descriptor)
        with path.open("ab") as file:
            file.write(b"more")
        return status

    monkeypatch.setattr(os, "fstat", then_grow)
    with pytest.raises(PhotoError, match="changed while"):
        read_bytes(path)


def test_a_crop_is_encoded():
    crop = np.asarray(scene())[10:60, 20:90]
    assert error(np.asarray(Image.open(io.BytesIO(jpeg_bytes(crop)))), crop) < 3
