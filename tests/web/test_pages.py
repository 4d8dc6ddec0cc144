import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from facefold import Library
from facefold.web import images, pages


def listed(text, kind):
    return [int(number) for number in re.findall(rf'id="{kind}-(\d+)"', text)]


def test_people_come_in_rank_order_and_are_filtered(owner, library):
    first, second, *rest = [person.id for person in library.people()]
    assert listed(owner.read("/"), "person") == [first, second, *rest]
    library.name(first, "Zoë Subject")
    library.ignore_person(second)
    for query, expected in {
        "show=named": [first],
        "show=unnamed": rest,
        "show=hidden": [second],
        "search=%20ZOË": [first],
        "search=%25": [],
    }.items():
        assert listed(owner.read(f"/?{query}"), "person") == expected


def test_pages_of_faces_cover_a_person_in_either_order(owner, library, monkeypatch):
    monkeypatch.setattr(pages, "FACES_A_PAGE", 4)
    person = library.people()[0].id
    best = [face.id for face in library.faces(person)]
    for show, expected in (("best", best), ("doubtful", best[::-1])):
        one, two, beyond = (owner.read(f"/people/{person}?show={show}&page={n}") for n in (1, 2, 9))
        assert listed(one, "face") + listed(two, "face") == expected
        assert "page=2" in one and "page=3" not in two
        assert beyond == two


def test_a_person_lists_who_they_appear_with(owner, library):
    person = library.people()[0].id
    links = re.findall(r'href="/people/(\d+)"', owner.read(f"/people/{person}"))
    assert links
    assert links == [str(other.id) for other, _ in library.companions(person)]


def test_an_empty_library_says_what_to_do_next(serve, tmp_path):
    with Library(tmp_path) as library:
        visitor = serve(library)
        visitor.enter()
        assert "facefold scan" in visitor.read("/")
        for address in ("/?show=named", "/faces", "/faces?page=2", "/suggestions"):
            assert 'class="empty"' in visitor.read(address)


def test_descriptors_without_photos_can_be_reviewed(serve, tmp_path):
    with Library(tmp_path) as library:
        [face, *_] = library.add_descriptors(np.eye(3), match_distance=0.5)
        visitor = serve(library)
        visitor.enter()
        assert "Group the faces" in visitor.read("/")
        assert visitor.get(f"/faces/{face}.jpg").headers["content-type"] == "image/svg+xml"
        assert listed(visitor.read(f"/photos/{library.face(face).photo}"), "face") == [face]


@pytest.mark.parametrize("name", ["Portrait_6.jpg", "IMG_2682.heic", "canon_eos_6d.dng"])
def test_a_photo_is_served_upright_and_small(data, serve, tmp_path, name):
    source = shutil.copy(data / "formats" / name, tmp_path)
    with Library(tmp_path / "library") as library:
        library.add_descriptors([[1.0, 0.0]], match_distance=0.5, photos=[source])
        photo = library.photo(source)
        visitor = serve(library)
        visitor.enter()
        shown = Image.open(io.BytesIO(visitor.get(f"/photos/{photo.id}.jpg").content))
    assert shown.format == "JPEG" and max(shown.size) <= images.LONGEST_SIDE
    assert shown.width / shown.height == pytest.approx(photo.width / photo.height, rel=0.01)
    assert not shown.getexif()


def test_a_wrong_address_gets_a_page_that_says_so(owner):
    for address, status, words in [
        ("/people/999", 404, "has the id 999"),
        ("/photos/999", 404, "no photo 999"),
        ("/faces/999.jpg", 404, "has the id 999"),
        ("/people/" + "9" * 30, 400, "person is not valid"),
        ("/?page=0", 400, "page is not valid"),
        ("/?show=<b>", 400, "show is not valid"),
        ("/?search=%00", 400, "cannot hold"),
        ("/suggestions?skipped=-1", 400, "skipped is not valid"),
        ("/nowhere", 404, "no such page"),
    ]:
        reply = owner.get(address, headers={"Accept": "text/html"})
        assert (reply.status_code, words in reply.text) == (status, True), address
        assert "Back to People" in reply.text and "<b>" not in reply.text
