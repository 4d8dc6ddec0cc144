"""Other programs' regions are evidence, and are checked against the faces found."""

import pytest
from PIL import Image

from facefold.photos import open_photo, read_regions, write_regions
from facefold.records import Box, Region
from tests.support import exif_of, mwg_packet

FACES = [Box(40, 60, 60, 80), Box(200, 240, 60, 80)]
"""In an upright photo of 300 x 400."""


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (400, 300)).save(path := tmp_path / "IMG_1.jpg", exif=exif_of(Orientation=6))
    return path


def area(box, *, upright=False, corner=False):
    x, y, w, h = box.left / 300, box.top / 400, box.width / 300, box.height / 400
    if not upright:
        x, y, w, h = y, 1 - x - w, h, w
    return (x, y, w, h) if corner else (x + w / 2, y + h / 2, w, h)


def read(photo, **options):
    return read_regions(open_photo(photo), photo, **{"faces": FACES, **options})


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("corner", [False, True])
@pytest.mark.parametrize("named", [1, 2])
def test_regions_that_fit_only_under_a_usual_mistake_are_read_that_way(
    photo, upright, corner, named
):
    meant = list(map(Region, FACES, ["Anna", "Ben"]))[:named]
    areas = {one.name: area(one.box, upright=upright, corner=corner) for one in meant}
    photo.with_suffix(".xmp").write_text(mwg_packet(areas, (400, 300)))
    assert read(photo) == meant


def test_a_sound_region_on_a_missed_face_is_kept(photo):
    missed = Box(150, 20, 60, 80)
    photo.with_suffix(".xmp").write_text(mwg_packet({"Anna": area(missed)}, (800, 600)))
    assert read(photo) == [Region(missed, "Anna")]


def test_regions_of_another_frame_are_listed_and_never_renamed(photo):
    sidecar = photo.with_suffix(".jpg.xmp")
    sidecar.write_text(mwg_packet({"Anna": area(FACES[0])}, (600, 300)))
    listed = []
    assert read(photo, unreadable=listed.append) == []
    assert [(one.path, "Anna" in one.reason) for one in listed] == [(sidecar, True)]
    write_regions(photo, [Region(FACES[0], "Ben")])
    assert ">Anna<" in sidecar.read_text()


def test_our_own_regions_take_the_frame_of_a_crop(photo):
    write_regions(photo, [Region(FACES[0], "Anna")])
    Image.new("RGB", (200, 200)).save(photo)
    assert read(photo, unreadable=pytest.fail) == []
    write_regions(photo, moved := [Region(Box(10, 10, 60, 80), "Anna")])
    assert read(photo) == moved


def test_a_shared_sidecar_is_one_photos(photo):
    Image.open(photo).save(other := photo.with_suffix(".png"), exif=exif_of(Orientation=6))
    packet = mwg_packet({"Anna": area(FACES[0])}, (400, 300))
    photo.with_suffix(".xmp").write_text(packet)
    assert (len(read(photo)), read(other)) == (1, [])
    write_regions(other, [Region(FACES[1], "Ben")])
    assert "Anna" not in other.with_suffix(".png.xmp").read_text()
    other.with_suffix(".png.xmp").unlink()
    says = 'xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ps:SidecarForExtension="PNG" rdf:about'
    photo.with_suffix(".xmp").write_text(packet.replace("rdf:about", says))
    assert (read(photo), len(read(other))) == ([], 1)


def test_the_other_programs_name_comes_back_when_ours_goes(photo):
    photo.with_suffix(".jpg.xmp").write_text(mwg_packet({"Theirs": area(FACES[0])}, (400, 300)))
    for name in ("Ours", "Ours again"):
        write_regions(photo, [Region(FACES[0], name)])
        assert read(photo) == [Region(FACES[0], name)]
    write_regions(photo, [])
    assert read(photo) == [Region(FACES[0], "Theirs")]
    assert "Ours" not in photo.with_suffix(".jpg.xmp").read_text()


def test_a_later_change_to_the_first_sidecar_is_seen(photo):
    first = photo.with_suffix(".xmp")
    first.write_text(mwg_packet({"Anna": area(FACES[0])}, (400, 300)))
    write_regions(photo, [Region(FACES[0], "Anne")])
    assert read(photo, met={"Anna", "Anne"}) == [Region(FACES[0], "Anne")]
    first.write_text(mwg_packet({"Annie": area(FACES[0])}, (400, 300)))
    assert read(photo, met={"Anna", "Anne"}) == [Region(FACES[0], "Annie")]
