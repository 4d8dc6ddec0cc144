import html
import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from facefold.records import GroupSettings
from facefold.web import images, paging


def listed(text, kind):
    return [int(number) for number in re.findall(rf'id="{kind}-(\d+)"', text)]


def leaf(visitor, path, query, key):
    """The faces on each page, from following the links that have this key."""
    text = visitor.read(path + query)
    link = re.search(rf'data-key="\{key}" href="(.*?)"', text)
    rest = leaf(visitor, path, html.unescape(link[1]), key) if link else []
    return [listed(text, "face"), *rest]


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
    monkeypatch.setattr(paging, "FACES_A_PAGE", 2)
    person = library.people()[0].id
    best = [face.id for face in library.faces(person)]
    for show, expected in (("best", best), ("doubtful", best[::-1])):
        forward = leaf(owner, f"/people/{person}", f"?show={show}", "]")
        assert [face for faces in forward for face in faces] == expected
        assert leaf(owner, f"/people/{person}", f"?show={show}&page=99", "[") == forward[::-1]


def test_a_page_that_was_emptied_gives_way_to_the_last(owner, library, monkeypatch):
    monkeypatch.setattr(paging, "FACES_A_PAGE", 2)
    library.confirm_person(1)
    best = [face.id for face in library.faces(1)]
    library.reject(best[4:])
    assert listed(owner.read(f"/people/1?page=3&after={best[3]}"), "face") == best[2:4]


def test_a_person_lists_who_they_appear_with(owner, library):
    person = library.people()[0].id
    links = re.findall(r'href="/people/(\d+)"', owner.read(f"/people/{person}"))
    assert links
    assert links == [str(other.id) for other, _ in library.companions(person)]


def test_choices_are_found_by_name_or_by_the_number_shown(owner, library):
    library.name(3, "Subject 3")

    def offered(query):
        return re.findall(r'data-person="(\d+)"', owner.read(f"/choices?{query}"))

    assert offered("but=1")[0] == "3" and sorted(offered("but=1")) == ["2", "3", "4"]
    assert offered("search=JECT") == offered("search=3") == ["3"]
    assert offered("search=Person 2") == ["2"]
    assert offered("search=Person 99") == []


def test_the_faces_to_confirm_are_counted_and_listed(blank, serve):
    faces = blank.add_descriptors(1 + np.eye(10, 64) / 2, match_distance=0.5)
    person = blank.assign("Subject 1", faces[:3]).id
    blank.group(GroupSettings(cutoff=0.2))
    visitor = serve(blank)
    visitor.enter()
    text = visitor.read(f"/people/{person}?show=suggested")
    assert sorted(listed(text, "face")) == faces[3:]
    assert "7 to confirm" in text


def test_an_empty_library_says_what_to_do_next(blank, serve):
    visitor = serve(blank)
    visitor.enter()
    assert "facefold scan" in visitor.read("/")
    for address in ("/?show=named", "/faces", "/faces?page=2", "/suggestions"):
        assert 'class="empty"' in visitor.read(address)


def test_descriptors_without_photos_can_be_reviewed(blank, serve):
    [face, *_] = blank.add_descriptors(np.eye(3), match_distance=0.5)
    visitor = serve(blank)
    visitor.enter()
    assert "Group the faces" in visitor.read("/")
    assert visitor.get(f"/faces/{face}.jpg").headers["content-type"] == "image/svg+xml"
    assert listed(visitor.read(f"/photos/{blank.face(face).photo}"), "face") == [face]


@pytest.mark.parametrize("name", ["Portrait_6.jpg", "IMG_2682.heic", "canon_eos_6d.dng"])
def test_a_photo_is_served_upright_and_small(data, blank, serve, tmp_path, name):
    source = shutil.copy(data / "formats" / name, tmp_path)
    blank.add_descriptors([[1.0, 0.0]], match_distance=0.5, photos=[source])
    photo = blank.photo(source)
    visitor = serve(blank)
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
