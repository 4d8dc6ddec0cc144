import io
import subprocess

import pytest
from PIL import Image

from benchmarks.films import Coding, write_video
from facefold.errors import PhotoError
from facefold.photos import open_photo, read_regions, write_regions
from facefold.photos.embedding import with_names
from facefold.photos.names_in import read_mentions
from facefold.records import Mention, Region
from tests.photos.forms import dng, saved
from tests.photos.test_face_tags import ANNA, BO, face, marked_photo, mwg, packet, told_by
from tests.photos.test_video import SCENE


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "a.jpg").write_bytes(marked_photo(6)[0])
    return tmp_path / "a.jpg"


@pytest.fixture
def tag(exiftool):
    def run(path, *assignments):
        subprocess.run([exiftool, "-q", "-overwrite_original", *assignments, path], check=True)

    return run


def check_every_field(tags, name="Anna"):
    assert tags.get("Warning") is None
    assert tags["PersonInImage"] == [name]
    assert name in tags["Subject"]
    assert f"People|{name}" in tags["HierarchicalSubject"]
    assert f"People/{name}" in tags["TagsList"]
    [ours], [theirs] = tags["RegionInfo"]["RegionList"], tags["RegionInfoMP"]["Regions"]
    assert ours["Name"] == theirs["PersonDisplayName"] == name
    assert tags["RegionInfo"]["AppliedToDimensions"] == {"W": 100, "H": 200, "Unit": "pixel"}
    corner = [float(each) for each in theirs["Rectangle"].split(",")]
    assert corner == pytest.approx(marked_photo(6)[1])


def test_exiftool_reads_back_every_field_and_a_rename_leaves_no_trace(photo, exiftool):
    for name in ("Anna", "Zoë & Co"):
        assert write_regions(photo, [Region(ANNA.box, name)])
        check_every_field(*told_by(exiftool, f"{photo}.xmp"), name)
    assert b"Anna" not in photo.with_name("a.jpg.xmp").read_bytes()
    assert read_mentions(None, photo, [photo.with_name("a.jpg.xmp")]) == []


@pytest.mark.parametrize(
    "fields",
    [
        ("-xmp:Rating=4", "-xmp:Description=Am Meer", "-xmp:Subject=Café"),
        ("-exif:Rating=4", "-exif:ImageDescription=Am Meer", "-iptc:Keywords=Café"),
        ("-exif:Rating=4", "-iptc:Caption-Abstract=Am Meer", "-XPKeywords=Café"),
    ],
)
def test_a_new_sidecar_starts_from_the_photo_and_goes_with_the_names(photo, tag, exiftool, fields):
    tag(photo, *fields)
    write_regions(photo, [ANNA])
    [tags] = told_by(exiftool, f"{photo}.xmp")
    check_every_field(tags)
    assert (tags["Rating"], tags["Description"]) == (4, "Am Meer")
    assert all("Café" in tags[each] for each in ("Subject", "TagsList", "HierarchicalSubject"))
    assert write_regions(photo, [])
    assert list(photo.parent.iterdir()) == [photo]


def test_what_was_added_to_our_sidecar_outlasts_the_names(photo, tag, exiftool):
    tag(photo, "-xmp:Subject=Anna", "-HierarchicalSubject=Family|Anna")
    write_regions(photo, [ANNA, BO])
    tag(f"{photo}.xmp", "-Rating=2")
    write_regions(photo, [])
    [tags] = told_by(exiftool, f"{photo}.xmp")
    assert (tags["Rating"], tags["Subject"]) == (2, ["Anna"])
    assert (tags["HierarchicalSubject"], tags.get("PersonInImage")) == (["Family|Anna"], None)


def test_regions_that_lacked_their_dimensions_get_them(tmp_path, exiftool):
    Image.new("RGB", (200, 100)).save(tmp_path / "b.jpg")
    (tmp_path / "b.jpg.xmp").write_bytes(packet(mwg(face())))
    write_regions(tmp_path / "b.jpg", [ANNA])
    [tags] = told_by(exiftool, tmp_path / "b.jpg.xmp")
    assert tags["RegionInfo"]["AppliedToDimensions"]["W"] == 200


@pytest.mark.parametrize("twin", [False, True])
def test_a_raw_file_gets_the_sidecar_that_lightroom_reads(photo, exiftool, twin):
    raw = photo.with_suffix(".dng")
    raw.write_bytes(dng(Image.new("RGB", (200, 100)), 6))
    path, half = (photo, raw) if twin else (raw, None)
    assert write_regions(path, [ANNA], raw=half)
    assert not write_regions(path, [ANNA], raw=half)
    for tags in told_by(exiftool, photo.with_suffix(".xmp"), f"{path}.xmp"):
        check_every_field(tags)
    assert write_regions(path, [], raw=half)
    assert set(photo.parent.iterdir()) == {photo, raw}


def test_a_video_gets_keywords_only(tmp_path, exiftool):
    video = write_video(tmp_path / "a.mp4", [SCENE], Coding(size=(176, 144)))
    write_regions(video, [ANNA, BO, ANNA])
    [tags] = told_by(exiftool, f"{video}.xmp")
    assert (tags["PersonInImage"], tags.get("RegionInfo")) == (["Anna", "Bo"], None)


def test_nothing_is_written_inside_an_apple_library(photo, tmp_path):
    originals = tmp_path / "My.photoslibrary" / "originals"
    originals.mkdir(parents=True)
    inside = photo.rename(originals / photo.name)
    with pytest.raises(PhotoError, match="nothing is ever written"):
        write_regions(inside, [ANNA])
    assert list(originals.iterdir()) == [inside]


@pytest.mark.parametrize("fields", [["-Artist=Me"], ["-xmp:Rating=4", "-iptc:Keywords=Sea"]])
def test_names_go_into_a_jpeg_whose_pixels_stay_byte_for_byte(photo, tag, exiftool, fields):
    tag(photo, *fields)
    before = photo.read_bytes()
    photo.write_bytes(with_names(before, [ANNA], (200, 100)))
    assert photo.read_bytes().endswith(before[before.index(b"\xff\xdb") :])
    [tags] = told_by(exiftool, photo)
    tags.pop("Warning", None)  # about the EXIF that the photo came with
    check_every_field(tags)
    assert ("Sea" in tags["Subject"], "Rating" in tags) == (len(fields) == 2,) * 2
    assert read_regions(open_photo(photo), photo) == [ANNA]


def test_a_second_picture_in_the_jpeg_is_still_found():
    images = [Image.new("RGB", (200, 100), colour) for colour in ("red", "blue")]
    stereo = saved(images[0], "MPO", save_all=True, append_images=images[1:])
    named = with_names(stereo, [ANNA], (200, 100))
    with Image.open(io.BytesIO(named)) as image:
        first = image.mpinfo[0xB002][0]["Size"]
        assert named[first - 2 : first + 2] == b"\xff\xd9\xff\xd8"
        image.seek(1)
        assert image.getpixel((9, 9))[2] > 250


def test_names_with_no_box_are_read_wherever_programs_put_them(photo, tag):
    tag(
        photo,
        *("-PersonInImage=Anna", "-TagsList=Personen/Familie/Bo", "-TagsList=Places/Rome"),
        *("-Subject=Bo", "-Subject=Rome", "-Subject=Cy", "-Subject=2019", "-Subject=anna"),
        "-RegionInfoMP={Regions=[{PersonDisplayName=Di}]}",
    )
    json = photo.with_name("a.jpg.json")
    json.write_text('{"people": [{"name": "Ed"}]}')
    assert sorted(read_mentions(open_photo(photo), photo, [json])) == [
        Mention(name, name != "Cy") for name in ("Anna", "Bo", "Cy", "Di", "Ed")
    ]
    tag(photo, "-xmp:all=", "-iptc:Keywords=Flo")
    assert read_mentions(open_photo(photo), photo, []) == [Mention("Flo", False)]
