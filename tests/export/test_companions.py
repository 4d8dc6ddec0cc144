import pytest

from facefold.export.rendering import Rendering
from tests.export.shelf import unzipped
from tests.photos.test_walking import movie_of

MODES = ("copy", "hardlink", "symlink")


@pytest.fixture
def pair(shelf):
    shelf.add("a/IMG.heic", 1)
    photo = shelf.add("b/IMG.jpg", 1)
    beside = {"IMG.CR2": b"raw", "IMG.CR2.xmp": b"stars", "IMG.xmp": b"x", "IMG.MOV": movie_of(3)}
    for name, content in {**beside, "IMG.mp4": movie_of(60)}.items():
        photo.with_name(name).write_bytes(content)
    return photo


@pytest.mark.parametrize("first", MODES)
@pytest.mark.parametrize("second", MODES)
def test_the_raw_half_and_the_clip_go_wherever_their_photo_goes(shelf, pair, first, second):
    endings = ("jpg", "CR2", "CR2.xmp", "xmp", "MOV")
    shelf.export(mode=first)
    shelf.names[1] = "Anna"
    shelf.export(mode=second)
    assert set(shelf.tree()) == {"Anna/IMG.heic", *(f"Anna/IMG (2).{each}" for each in endings)}
    raw = shelf.out / "Anna/IMG (2).CR2"
    kind = (raw.samefile(pair.with_suffix(".CR2")), raw.is_symlink())
    assert kind == (second != "copy", second == "symlink")
    again = shelf.export(mode=second)
    assert not again.changes and not again.kept
    shelf.regroup(pair)
    shelf.export(mode=second)
    assert set(shelf.tree()) == {"Anna/IMG.heic"}


def test_the_copy_of_a_companion_outlives_damage_to_its_original(shelf, pair):
    shelf.export()
    pair.with_suffix(".CR2").write_bytes(b"ruined")
    assert [each.path.suffix for each in shelf.export().kept] == [".CR2"]
    shelf.regroup(pair)
    shelf.export()
    assert shelf.tree()["Person 1/IMG (2).CR2"] == b"raw"


def test_a_companion_that_is_handed_over_loses_its_captions(shelf, pair):
    rdf = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:a="a:">'
    words = f'{rdf}<rdf:Description a:who="Secret"/></rdf:RDF>'
    pair.with_suffix(".CR2").write_text(words)
    shelf.export()
    for _ in range(2):
        report = shelf.export(rendering=Rendering(private=True))
    assert not report.changes
    assert b"Secret" not in shelf.tree()["Person 1/IMG (2).CR2"]
    shelf.export(rendering=Rendering(private=True), zipped=True)
    assert b"Secret" not in unzipped(shelf.out / "Person 1.zip")["IMG (2).CR2"]


def test_takeouts_json_travels_under_any_spelling(shelf, data):
    for path in (data / "cases" / "takeout-sidecar-names").glob("*.jpg"):
        shelf.scan(path, 1)
    assert shelf.export().sidecars == 6
    assert "Person 1/IMG_0001(1).jpg.supplemental-metadata.json" in shelf.tree()
