import io
import json
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from facefold.export.rendering import Rendering
from facefold.photos import open_photo, read_regions
from facefold.photos.captions import remove_captions
from facefold.photos.converting import as_jpeg
from tests.export.shelf import picture
from tests.support import exif_of

XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:RawFileName="D:/Quentin/1.CR2">
<dc:subject><rdf:Bag><rdf:li>Quentin</rdf:li></rdf:Bag></dc:subject>
<dc:creator><rdf:Seq><rdf:li>The studio</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def cleaned(data):
    remove_captions(content := bytearray(data))
    return bytes(content)


def test_an_album_follows_its_options_without_doubling_a_photo(shelf):
    large = shelf.add("b.png", content=picture(1, "PNG", (200, 100)))
    small = shelf.add("a.jpg", content=picture(2))
    small.with_name("a.xmp").write_text("stars")
    shelf.add("c.mov")
    originals = shelf.tree(shelf.photos)
    dates = dict(zip([shelf.known[large].hash, shelf.known[small].hash], "12", strict=True))
    shelf.album()
    assert shelf.album(rendering=Rendering(dates=dates)).moved == 2
    assert sorted(shelf.tree()) == ["1 b.png", "2 a.jpg", "2 a.xmp", "c.mov"]
    for limit in (80, 100):
        rendering = Rendering(max_size=limit, dates=dates)
        shelf.album(rendering=rendering)
        assert sorted(shelf.tree()) == ["1 b.jpg", "2 a.jpg", "c.mov"]
        with Image.open(shelf.out / "1 b.jpg") as image:
            assert (image.format, image.size) == ("JPEG", (limit, limit // 2))
        assert shelf.tree()["2 a.jpg"] == originals["a.jpg"]
        assert not shelf.album(rendering=rendering).changes
    shelf.album()
    assert shelf.tree() == shelf.tree(shelf.photos) == originals


def test_a_photo_that_cannot_be_converted_fails_the_album_and_costs_only_itself(shelf):
    for number in range(8):
        shelf.add(f"{number}.png", content=picture(number, "PNG")[: 60 if number == 2 else None])
    report = shelf.album(rendering=Rendering(jpeg=True))
    assert "1 of 8 photos" in report.failure and "damaged" in report.failure
    assert sorted(shelf.tree()) == [f"{number}.jpg" for number in range(8) if number != 2]


def test_a_converted_photo_is_upright_and_keeps_its_date_and_colours():
    image = Image.new("RGB", (60, 40), "red")
    image.paste("blue", (0, 0, 30, 40))
    exif = exif_of(
        Orientation=6, DateTimeOriginal="2019:07:04 10:00:00", ImageDescription="Quentin"
    )
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(file := io.BytesIO(), "WEBP", exif=exif, icc_profile=profile)
    jpeg = as_jpeg(file.getvalue(), 30)
    converted = open_photo(jpeg)
    assert (converted.width, converted.height, converted.orientation) == (20, 30, 1)
    assert converted.pixels()[2, 10].argmax() == 2
    assert (converted.taken.year, converted.profile()) == (2019, profile)
    assert b"Quentin" not in jpeg


def test_heic_and_raw_become_jpegs_that_look_the_same(data):
    paths = [p for p in (data / "formats").rglob("*") if p.suffix.lower() in (".heic", ".dng")]
    assert {path.suffix.lower() for path in paths} == {".heic", ".dng"}
    for path in sorted(paths, key=lambda path: path.stat().st_size)[:: max(len(paths) // 4, 1)]:
        original, jpeg = open_photo(path), open_photo(as_jpeg(path.read_bytes(), 100))
        small = Image.fromarray(original.pixels(0.1)).resize((jpeg.width, jpeg.height))
        assert np.abs(np.asarray(small, int) - jpeg.pixels()).mean() < 12, path
        assert jpeg.taken == original.taken


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_captions_go_and_the_picture_its_date_and_its_credit_stay(form):
    exif = exif_of(
        ImageDescription="Quentin",
        XPKeywords="Quentin".encode("utf-16-le"),
        Copyright="The studio",
        DateTime="2019:07:04 10:00:00",
    )
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    before = picture(7, form, exif=exif, xmp=XMP, comment=b"Quentin", pnginfo=text)
    after = cleaned(before)
    assert b"Quentin" in before
    assert b"Quentin" not in after.replace(b"\0", b"")
    was, now = open_photo(before), open_photo(after)
    assert np.array_equal(was.pixels(), now.pixels())
    assert (now.taken, now.exif()[0x8298]) == (was.taken, "The studio")
    assert [b"The studio" in packet for packet in now.xmp] == [True] * (form not in ("PNG", "TIFF"))
    assert cleaned(after) == after


def test_a_file_without_captions_is_left_as_it_is():
    plain = picture(1, exif=exif_of(Make="Canon", UserComment=b"ASCII\0\0\0    "))
    assert cleaned(plain) == plain


def test_exiftool_finds_no_name_in_other_programs_files(data, exiftool, tmp_path):
    names = set()
    for number, path in enumerate(sorted((data / "face-tags").rglob("*.jp*g"))):
        names |= {region.name for region in read_regions(open_photo(path), path) if region.name}
        (tmp_path / f"{number}.jpg").write_bytes(cleaned(path.read_bytes()))
    listing = subprocess.run([exiftool, "-j", "-a", "-u", tmp_path], capture_output=True).stdout
    files = json.loads(listing)
    assert len(names) > 2 and len(files) > 3
    for file in files:
        shown = {k: v for k, v in file.items() if k not in ("Artist", "Creator", "Copyright")}
        assert [name for name in names if name in json.dumps(shown, ensure_ascii=False)] == []
        assert "Error" not in file


@pytest.mark.parametrize(
    ("stem", "kept"),
    [
        ("IMG_0001", "IMG_0001"),
        ("Bo Meier & Anna Meier 01", "Meier Anna Meier 01"),
        ("zoe-lind_3", "3"),
        ("ZOËLIND", "photo"),
        ("Zoe\u0308", "photo"),
        ("boat trip", "boat trip"),
        ("和李明在一起", "photo"),
        ("annameier2", "annameier2"),
    ],
)
def test_other_peoples_names_leave_a_files_name(stem, kept):
    rendering = Rendering(private=True, names=("Anna Meier", "Bo Meier", "Zoë Lind", "李明"))
    name = f"{stem}.jpg"
    assert (rendering.alias("", name, "Anna Meier") or name) == f"{kept}.jpg"
