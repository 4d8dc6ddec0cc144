import os
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from facefold.photos import Other, PhotoFile, kinds, walk

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs what only Linux allows")


def make(root, *names, content=b"text"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def seen(root, roots=None, **options):
    def what(found):
        if isinstance(found, Other):
            return found.kind
        return "photo" if isinstance(found, PhotoFile) else found.reason

    found = list(walk(roots or [root], **options))
    by_path = {each.path.relative_to(root).as_posix(): what(each) for each in found}
    assert len(by_path) == len(found)
    return by_path


def test_every_file_comes_out_once_in_order(tmp_path):
    expected = {
        "._b.jpg": "clutter",
        "Thumbs.db": "clutter",
        "IMG_1.CR2": "raw twin",
        "IMG_1.xmp": "sidecar",
        "IMG_2.NEF": "photo",
        "clip.MOV": "video",
        "img_1.JPG": "photo",
        "img_1.JPG.json": "sidecar",
        "jpg": "other",
        "notes.json": "other",
        ".private/a.png": "photo",
        "a/b/c.HEIC": "photo",
        "b/IMG_1.CR2": "photo",
    }
    make(tmp_path, *expected)
    assert list(seen(tmp_path).items()) == list(expected.items())


def test_a_photo_under_any_name_is_recognised(tmp_path):
    make(tmp_path, "FILE0001", "scan.dat", content=b"\xff\xd8\xff\xe0")
    assert set(seen(tmp_path).values()) == {"photo"}


def movie_of(seconds):
    header = struct.pack(">I4s12xII", 28, b"mvhd", 600, 600 * seconds)
    return b"\0\0\0\x0cmdat1234" + struct.pack(">I4s", 36, b"moov") + header


def test_a_short_clip_is_part_of_the_photo_of_its_name(tmp_path):
    apple = "0A1B2C3D-0000-4000-8000-000000000000"
    clips = ["a.MOV", "b_HEVC.MOV", f"{apple}_3.mov", "PXL_1.MP"]
    make(
        tmp_path, "a.HEIC", "b.HEIC", f"{apple}.heic", f"{apple}_4.cr2", "PXL_1.MP.jpg", "film.jpg"
    )
    make(tmp_path, *clips, "a_3.mov", "alone.mov", content=movie_of(3))
    make(tmp_path, "film.mp4", content=movie_of(60))
    found = {name: kind for name, kind in seen(tmp_path).items() if kind != "photo"}
    assert found == {
        **dict.fromkeys(clips, "live clip"),
        **dict.fromkeys(["a_3.mov", "alone.mov", "film.mp4"], "video"),
        f"{apple}_4.cr2": "raw twin",
    }
    assert seen(tmp_path, videos=True)["film.mp4"] == "photo"


def test_only_the_originals_of_other_programs_are_read(tmp_path):
    originals = {
        "My.photoslibrary/originals/0/a.jpeg",
        "Old.photolibrary/Masters/2012/a.jpg",
        "Lightroom/2019/a.jpg",
        "thumbs/a.jpg",
    }
    make(tmp_path, *originals, "immich/thumbs/.immich", "cache/CACHEDIR.TAG")
    for folder in (
        "My.photoslibrary/resources/derivatives",
        "Old.photolibrary/Previews",
        "Lightroom/Catalog Previews.lrdata/0",
        "immich/thumbs",
        "cache",
    ):
        make(tmp_path, f"{folder}/a.jpg")
    found = seen(tmp_path)
    assert {name for name, kind in found.items() if kind != "previews"} == originals


def test_what_is_only_in_the_cloud_is_never_opened(tmp_path, monkeypatch):
    make(tmp_path, "a.jpg", "a.mov", "notes", ".b.heic.icloud", ".c.pdf.icloud")
    for flags in ({"st_file_attributes": 0x400020}, {"st_flags": 0x40000000}):
        assert kinds.is_in_cloud(SimpleNamespace(**flags))
    assert not kinds.is_in_cloud(SimpleNamespace(st_file_attributes=0x80020))  # kept on the device
    monkeypatch.setattr(kinds, "is_in_cloud", lambda status: True)
    assert seen(tmp_path, peek=lambda *_: pytest.fail("opened")) == {
        **dict.fromkeys(["a.jpg", "a.mov", "b.heic"], "cloud"),
        **dict.fromkeys(["notes", ".c.pdf.icloud"], "other"),
    }
    assert seen(tmp_path, cloud=True)["a.jpg"] == "photo"


def test_a_picture_that_we_cannot_read_is_listed_as_that(tmp_path):
    make(tmp_path, "a.PSD")
    assert seen(tmp_path) == {
        "a.PSD": "a picture in a format that facefold does not read (Photoshop)"
    }


def test_each_takeout_json_belongs_to_its_photo(data):
    found = list(walk([data / "cases" / "takeout-sidecar-names"]))
    photos = [each for each in found if isinstance(each, PhotoFile)]
    assert [len(photo.sidecars) for photo in photos] == [1] * 6
    assert {side for photo in photos for side in photo.sidecars} == {
        each.path for each in found if isinstance(each, Other) and each.kind == "sidecar"
    }


def test_clutter_libraries_and_skipped_folders_are_not_entered(tmp_path):
    folders = ["@eaDir", ".thumbnails", "$RECYCLE.BIN", ".Trash-1000", "#recycle", "out"]
    make(tmp_path, "library/catalog.sqlite3", *(f"{folder}/a.jpg" for folder in folders))
    assert set(seen(tmp_path, skip=[tmp_path / "out"]).values()) == {"clutter"}
    assert seen(tmp_path, [tmp_path / "#recycle"]) == {"#recycle/a.jpg": "photo"}


def test_photos_beside_a_library_are_found(tmp_path):
    make(tmp_path, *(f"2019/{name}" for name in ("catalog.sqlite3", "jobs.lock", "a.jpg")))
    assert seen(tmp_path) == {"2019/a.jpg": "photo"}


@pytest.mark.parametrize(
    ("glob", "gone"),
    [
        ("*.PNG", ["2020/Screenshots/a.png"]),
        ("screenshots/", ["2020/Screenshots/a.png"]),
        ("**/Screenshots/**", ["2020/Screenshots/a.png"]),
        ("./2020/b*", ["2020/b.jpg"]),
        ("2020", ["2020/b.jpg", "2020/Screenshots/a.png"]),
        ("Café [old]", ["Cafe\u0301 [old]/c.jpg"]),
        ("shots", []),
        ("*album*", []),
        ("album/**/[ab].???", ["2020/b.jpg", "2020/Screenshots/a.png"]),
        ("{root}/2020/b.jpg", ["2020/b.jpg"]),
        ("album/2020/b.jpg", ["2020/b.jpg"]),
        ("a*", ["2020/Screenshots/a.png"]),
    ],
)
def test_exclude(tmp_path, glob, gone):
    root = tmp_path / "album"
    names = {"2020/Screenshots/a.png", "2020/b.jpg", "Cafe\u0301 [old]/c.jpg"}
    make(root, *names)
    found = seen(root, exclude=[glob.format(root=root)])
    assert names - {name for name, kind in found.items() if kind == "photo"} == set(gone)


def test_exclude_applies_to_files_that_the_shell_listed(tmp_path):
    make(tmp_path, "a.jpg", "b.png")
    found = seen(tmp_path, list(tmp_path.iterdir()), exclude=["*.png"])
    assert found == {"a.jpg": "photo", "b.png": "excluded"}


def test_the_stamp_follows_the_sidecars(tmp_path):
    def photo(root):
        return next(each for each in walk([root]) if isinstance(each, PhotoFile))

    make(tmp_path, "a.jpg")
    assert photo(tmp_path).sidecar_stamp == ""
    make(tmp_path, "a.XMP", "a.jpg.xmp")
    first = photo(tmp_path)
    assert [path.name for path in first.sidecars] == ["a.jpg.xmp", "a.XMP"]
    assert photo(tmp_path / "a.jpg") == first
    make(tmp_path, "a.XMP", content=b"longer text")
    assert photo(tmp_path).sidecar_stamp != first.sidecar_stamp


def test_overlapping_roots(tmp_path):
    make(tmp_path, "a/one.jpg", "a/b/two.jpg", "c/three.jpg", "c/four.jpg")
    roots = [tmp_path / name for name in ("a/b", "a", "a", "a/one.jpg", "c/three.jpg", "gone")]
    assert seen(tmp_path, roots) == {
        **dict.fromkeys(["a/one.jpg", "a/b/two.jpg", "c/three.jpg"], "photo"),
        "gone": "no such file or directory",
    }


@posix_only
def test_links_pipes_and_names_that_are_not_text(tmp_path):
    root = tmp_path / "album"
    latin = os.fsdecode(b"caf\xe9.jpg")
    make(tmp_path, f"album/real/{latin}", "elsewhere/far.jpg", "private.jpg")
    links = {
        "a link": "real",
        "real/loop": "..",
        "up": "..",
        "far": "../elsewhere",
        "far again": "../elsewhere",
        "far/self": ".",
        "broken.jpg": "nowhere",
        "self.jpg": "self.jpg",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.jpg")
    os.mkfifo(root / "pipe")
    assert seen(root) == {
        "broken.jpg": "a link to a file that is gone",
        "pipe": "other",
        "pipe.jpg": "not a regular file",
        "self.jpg": "too many levels of symbolic links",
        "far/far.jpg": "photo",
        f"real/{latin}": "photo",
    }


@posix_only
def test_an_unreadable_folder_is_listed_and_the_walk_goes_on(tmp_path):
    make(tmp_path, "locked/a.jpg", "open/b.jpg")
    (tmp_path / "locked").chmod(0)
    tmp_path.chmod(0o755)
    user = os.geteuid()
    folder = os.open(tmp_path, os.O_RDONLY)
    root = Path(f"/proc/self/fd/{folder}")  # reachable whatever the folders above allow
    os.seteuid(user or 65534)  # root may read anything
    try:
        found = seen(root)
    finally:
        os.seteuid(user)
        os.close(folder)
        (tmp_path / "locked").chmod(0o700)
    assert found == {"locked": "permission denied", "open/b.jpg": "photo"}


def test_files_and_folders_that_vanish_during_the_walk(tmp_path):
    make(tmp_path, "a.jpg", "b.jpg", "c/d.jpg")
    found = walk([tmp_path])
    next(found)
    for name in ("b.jpg", "c/d.jpg"):
        (tmp_path / name).unlink()
    (tmp_path / "c").rmdir()
    assert [each.path.name for each in found if not isinstance(each, PhotoFile)] == ["b.jpg", "c"]


@posix_only
def test_nesting_deeper_than_python_recurses(tmp_path):
    folders = [tmp_path]
    for _ in range(1100):
        folders.append(folders[-1] / "d")
        folders[-1].mkdir()
    photo = folders[-1] / "a.jpg"
    photo.touch()
    try:
        assert [each.path for each in walk([tmp_path])] == [photo]
    finally:
        photo.unlink()
        for folder in reversed(folders[1:]):
            folder.rmdir()
