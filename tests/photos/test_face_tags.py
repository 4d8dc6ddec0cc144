import json
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facefold.errors import PhotoError
from facefold.photos import open_photo, read_regions, write_regions
from facefold.photos.regions import Frame, regions_in
from facefold.photos.retagging import retagged
from facefold.photos.xmp import NAMESPACES
from facefold.records import Box, Region
from tests.photos.forms import saved, stored, turned

FRAME = Frame(200, 100, 1)
ANNA = Region(Box(30, 10, 40, 20), "Anna")
BO = Region(Box(120, 50, 30, 40), "Bo")
AREA = 'stArea:x="0.25" stArea:y="0.2" stArea:w="0.2" stArea:h="0.2"'
PIXELS = 'stArea:x="50" stArea:y="20" stArea:w="40" stArea:h="20" stArea:unit="pixel"'
PET = """<rdf:li><rdf:Description mwg-rs:Name="Rex" mwg-rs:Type="Pet">
<mwg-rs:Area stArea:x="0.68" stArea:y="0.7" stArea:w="0.15" stArea:h="0.4"/>
</rdf:Description></rdf:li>"""


def packet(content):
    declared = " ".join(
        f'xmlns:{key}="{uri}"' for key, uri in NAMESPACES.items() if key != "facefold"
    )
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}><!-- mine -->
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5">
{content}</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def mwg(*items):
    return f"""<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>
{"".join(items)}</rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>"""


def face(name="Anna", area=AREA):
    return f"""<rdf:li><rdf:Description mwg-rs:Name="{name}" mwg-rs:Type="Face">
<mwg-rs:Area {area}/></rdf:Description></rdf:li>"""


def microsoft(name="Anna", rectangle="0.15, 0.1, 0.2, 0.2"):
    return f"""<MP:RegionInfo rdf:parseType="Resource"><MPRI:Regions><rdf:Bag>
<rdf:li MPReg:PersonDisplayName="{name}" MPReg:Rectangle="{rectangle}"/>
</rdf:Bag></MPRI:Regions></MP:RegionInfo>"""


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


@pytest.fixture
def sidecar(photo):
    return photo.with_name("photo.jpg.xmp")


def read(path, **options):
    return read_regions(open_photo(path), path, **options)


def told_by(exiftool, *paths):
    command = [exiftool, "-json", "-struct", "-n", "-validate", "-warning", "-xmp:all", *paths]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def marked_photo(orientation):
    """A photo with a white patch where Anna is, and where Pillow finds it in the stored pixels."""
    image = Image.new("RGB", (200, 100))
    image.paste("white", (30, 10, 70, 30))
    as_stored = stored(image, orientation)
    left, top, right, bottom = np.divide(as_stored.getbbox(), as_stored.size * 2)
    return turned(image, "JPEG", orientation), (left, top, right - left, bottom - top)


def test_exiftool_reads_what_we_write_in_all_orientations(tmp_path, exiftool):
    name = 'Zoë <&> "O\'Neil" ]]> 😀'
    for orientation in range(1, 9):
        (tmp_path / f"{orientation}.jpg").write_bytes(marked_photo(orientation)[0])
        assert write_regions(
            tmp_path / f"{orientation}.jpg", [Region(ANNA.box, name), Region(BO.box, None)]
        )
    told = told_by(exiftool, *sorted(tmp_path.glob("*.xmp")))
    for orientation, tags in zip(range(1, 9), told, strict=True):
        left, top, w, h = marked_photo(orientation)[1]
        [region] = tags["RegionInfo"]["RegionList"]
        assert (region["Name"], region["Type"], tags.get("Warning")) == (name, "Face", None)
        assert [region["Area"][key] for key in "XYWH"] == pytest.approx(
            [left + w / 2, top + h / 2, w, h]
        )
        assert tags["RegionInfo"]["AppliedToDimensions"]["W"] == (200 if orientation < 5 else 100)


def test_we_read_what_exiftool_writes_in_all_orientations(tmp_path, exiftool):
    commands = []
    for orientation in range(1, 9):
        jpeg, (left, top, w, h) = marked_photo(orientation)
        area = f"X={left + w / 2},Y={top + h / 2},W={w},H={h},Unit=normalized"
        rectangle = f"{left}|, {top}|, {w}|, {h}"
        schemes = {
            "mwg": f"-RegionInfo={{RegionList=[{{Name=Anna,Type=Face,Area={{{area}}}}}]}}",
            "mp": f"-RegionInfoMP={{Regions=[{{PersonDisplayName=Anna,Rectangle={rectangle}}}]}}",
        }
        for scheme, assignment in schemes.items():
            for place in (".jpg", ".jpg.xmp"):
                base = tmp_path / f"{orientation}{scheme}{len(place)}"
                base.with_suffix(".jpg").write_bytes(jpeg)
                commands += [assignment, f"{base}{place}", "-execute"]
    subprocess.run(
        [exiftool, *commands[:-1], "-common_args", "-q", "-overwrite_original"], check=True
    )
    assert [read(path) for path in tmp_path.glob("*.jpg")] == [[ANNA]] * 32


def test_tags_embedded_in_other_formats_and_in_extended_xmp(tmp_path, exiftool):
    image = Image.new("RGB", (200, 100))
    for kind in ("PNG", "TIFF", "WEBP", "HEIF", "AVIF", "JPEG"):
        (tmp_path / f"a.{kind.lower()}").write_bytes(turned(image, kind, 6))
    left, top, w, h = marked_photo(6)[1]
    area = f"X={left + w / 2},Y={top + h / 2},W={w},H={h}"
    region = f"Name=Anna,Type=Face,Description={'x' * 70_000},Area={{{area}}}"
    command = [exiftool, "-q", "-overwrite_original", f"-RegionInfo={{RegionList=[{{{region}}}]}}"]
    paths = sorted(tmp_path.iterdir())
    subprocess.run([*command, *paths], check=True)
    assert {path.name: read(path) for path in paths} == {path.name: [ANNA] for path in paths}


def test_other_programs_files_give_one_region_per_face(data):
    folder = data / "face-tags"
    upright = read(folder / "portrait.jpg")
    assert [region.name for region in upright] == ["Marie Curie", "Pierre Curie"]
    assert upright[0].box == Box(262, 146, 95, 139)
    assert read(folder / "portrait-orientation-6.jpg") == upright
    assert read(folder / "photo.6.embedded_sidecar.jpg") == upright
    assert [region.name[:2] for region in read(folder / "Chars.jpg")] == ["æÆ", "ab", "ab"]


def test_everything_else_in_a_rich_sidecar_is_kept(data, photo, sidecar, exiftool):
    sidecar.write_bytes((data / "face-tags/XMP5.xmp").read_bytes())
    [before] = told_by(exiftool, sidecar)
    write_regions(photo, [ANNA])
    assert read(photo) == [ANNA]
    write_regions(photo, [])
    assert told_by(exiftool, sidecar) == [before]


@pytest.mark.parametrize(
    "content",
    [
        packet(mwg(face(), PET)),
        packet(mwg(face(), face()) + microsoft()),
        packet(microsoft()),
        packet(microsoft(rectangle="0,15, 0,1, 0,2, 0,2")),
        packet(mwg(face(" Anna\u00a0", AREA.replace(".", ",")))),
        packet(mwg(face(area=PIXELS))),
        packet(
            mwg(
                face(),
                face("Nobody", AREA.replace("0.25", "NaN")),
                face("Off", AREA.replace("0.25", "7")),
            )
        ),
        packet(mwg(face())).replace(b"mwg-rs:", b"m:").replace(b"xmlns:mwg-rs", b"xmlns:m"),
        packet(mwg(face())).decode().encode("utf-16"),
        b'\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- \xe9 -->' + packet(mwg(face())),
        b"\xef\xbb\xbf" + packet(mwg(face())).replace(b"\n", b"\r\n"),
    ],
)
def test_each_spelling_is_read_and_can_be_renamed(photo, sidecar, content):
    sidecar.write_bytes(content)
    assert read(photo) == [ANNA]
    write_regions(photo, [ANNA])
    assert not write_regions(photo, [ANNA])
    assert write_regions(photo, [Region(ANNA.box, "Ann")])
    assert read(photo) == [Region(ANNA.box, "Ann")]


def test_a_placeholder_is_no_name_unless_we_wrote_it(photo, sidecar):
    sidecar.write_bytes(packet(mwg(face("Unknown"))))
    assert read(photo) == [Region(ANNA.box, None)]
    sidecar.unlink()
    write_regions(photo, [Region(ANNA.box, "Unknown")])
    assert read(photo) == [Region(ANNA.box, "Unknown")]


def test_the_order_of_sources(photo, sidecar):
    embedded = packet(mwg(face("Embedded"), PET.replace("Pet", "Face")))
    photo.write_bytes(saved(Image.new("RGB", (200, 100)), "JPEG", xmp=embedded))
    for path, name in ((photo.with_suffix(".xmp"), "Short"), (sidecar, "Long")):
        path.write_bytes(packet(mwg(face(name))))
        assert [region.name for region in read(photo)] == [name, "Rex"]


def test_writing_keeps_the_rest_and_can_be_repeated(photo, sidecar, exiftool):
    sidecar.write_bytes(packet(mwg(face(), PET)))
    sidecar.chmod(0o640)
    original = photo.read_bytes()
    near_anna = Region(Box(33, 12, 40, 20), "Anna")
    assert write_regions(photo, [near_anna, BO])
    assert not write_regions(photo, [BO, near_anna])
    [tags] = told_by(exiftool, sidecar)
    assert [region["Name"] for region in tags["RegionInfo"]["RegionList"]] == ["Anna", "Rex", "Bo"]
    assert (tags["Rating"], sidecar.stat().st_mode & 0o777) == (5, 0o640)
    assert b"<!-- mine -->" in sidecar.read_bytes()
    assert (read(photo), photo.read_bytes()) == ([ANNA, BO], original)


def test_we_withdraw_only_what_we_wrote(photo, sidecar):
    sidecar.write_bytes(packet(mwg(face())))
    write_regions(photo, [ANNA, BO])
    write_regions(photo, [])
    assert read(photo) == [ANNA]
    write_regions(photo, [Region(ANNA.box, "Secret")])
    write_regions(photo, [])
    assert read(photo) == [ANNA]
    assert b"Secret" not in sidecar.read_bytes()


def test_a_region_that_another_program_renamed_is_no_longer_ours(photo, sidecar):
    write_regions(photo, [ANNA])
    sidecar.write_bytes(sidecar.read_bytes().replace(b"mwg-rs:Name>Anna", b"mwg-rs:Name>Ann"))
    write_regions(photo, [])
    assert read(photo) == [Region(ANNA.box, "Ann")]


def test_a_sidecar_with_nothing_left_in_it_goes(photo, sidecar):
    assert not write_regions(photo, [Region(ANNA.box, None)])
    assert write_regions(photo, [ANNA], dry_run=True)
    assert not sidecar.exists()
    write_regions(photo, [ANNA])
    assert write_regions(photo, [])
    assert list(photo.parent.iterdir()) == [photo]


def test_a_new_sidecar_does_not_hide_the_short_named_one(photo, sidecar):
    short = photo.with_suffix(".xmp")
    short.write_bytes(packet(mwg(PET)))
    write_regions(photo, [ANNA])
    assert short.read_bytes() == packet(mwg(PET))
    assert all(kept in sidecar.read_bytes() for kept in (b'Rating="5"', b"Rex", b"Anna"))


LAUGHS = b"".join(b'<!ENTITY a%d "%s">' % (n + 1, b"&a%d;" % n * 10) for n in range(9))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (packet(mwg(face()))[:-40], "not well-formed"),
        (b"<html/>", "not XMP"),
        (b'<!DOCTYPE x [<!ENTITY a0 "ha">' + LAUGHS + b"]>" + packet(mwg(face("&a9;"))), "entit"),
        (b'<!DOCTYPE x [<!ENTITY a SYSTEM "photo.jpg">]>' + packet("<b>&a;</b>"), "entities"),
        (packet("<a>" * 70 + "</a>" * 70), "deeper than the limit"),
        (packet("<a/>" * 200_001), "tags and attributes"),
        (packet(mwg(*[face()] * 1001)), "1,000 regions"),
        (packet(" " * 2**24), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_sidecar_is_reported_and_never_replaced(photo, sidecar, content, reason):
    sidecar.write_bytes(content)
    problems = []
    assert read(photo, unreadable=problems.append) == []
    assert [(each.path, reason in each.reason) for each in problems] == [(sidecar, True)]
    with pytest.raises(PhotoError, match=reason):
        write_regions(photo, [ANNA])
    assert sidecar.read_bytes() == content


def test_what_may_not_be_written(photo, sidecar):
    with pytest.raises(PhotoError, match="control character"):
        write_regions(photo, [Region(ANNA.box, "a\x1bb")])
    with pytest.raises(PhotoError, match="1,000 regions"):
        write_regions(photo, [Region(Box(n % 99, n // 99, 9, 9), "Anna") for n in range(1001)])
    other = photo.with_name("other")
    other.write_bytes(packet(""))
    sidecar.symlink_to(other)
    with pytest.raises(PhotoError, match="symbolic link"):
        write_regions(photo, [ANNA])
    other.replace(sidecar).chmod(0o444)
    with pytest.raises(PhotoError, match="read-only"):
        write_regions(photo, [ANNA])
    assert sidecar.read_bytes() == packet("")


NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
BOXES = st.builds(
    Box, st.integers(0, 150), st.integers(0, 50), st.integers(1, 50), st.integers(1, 50)
)


@given(
    st.lists(st.lists(st.builds(Region, BOXES, NAMES), max_size=4), max_size=4), st.integers(1, 8)
)
def test_any_history_of_writes_reads_back_as_the_last_one(history, orientation):
    frame = FRAME._replace(orientation=orientation)
    content = packet(mwg(PET))
    for regions in history:
        content = retagged(content, regions, frame) or content
        assert set(regions_in(content, frame)) == set(regions)
        assert retagged(content, regions, frame) is None
        assert b"Rex" in content


PIECES = st.sampled_from(
    ["", '"', "<", "-1", "1e999", "<rdf:li/>", "<!--c-->", "<?p?>", "Face", ","]
)


@given(st.lists(st.tuples(st.integers(560, 1400), st.integers(0, 9), PIECES), max_size=3))
def test_a_damaged_packet_gives_boxes_in_the_photo_or_a_reason(edits):
    content = packet(mwg(face(), PET) + microsoft())
    for at, length, piece in edits:
        content = content[:at] + piece.encode() + content[at + length :]
    with suppress(PhotoError):
        for region in regions_in(content, FRAME):
            left, top, width, height = region.box
            assert 0 <= left < left + width <= 200
            assert 0 <= top < top + height <= 100
        written = retagged(content, [BO], FRAME) or content
        assert "Bo" in [region.name for region in regions_in(written, FRAME)]
