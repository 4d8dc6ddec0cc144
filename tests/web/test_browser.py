"""The page as its user meets it: the real command, real photos and a real browser."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from examples.make_sample import orl_faces, side_by_side
from facefold.records import GroupSettings
from tests.support import FACEFOLD, QuickLibrary, run

HTML = "\"'><img src=x onerror=alert(1)>{{7*7}}"


def scan_a_copy(library, original, path):
    """The faces in a file that looks like `original` and is new to the library."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(original.read_bytes() + b"\0")
    with QuickLibrary(library.folder) as quick:
        quick.scan(path)
    return library.faces(photo=path)


@contextmanager
def reviewing(library):
    """Yields the printed address, and ends the command with Ctrl-C."""
    command = [*FACEFOLD, "review", "--no-browser", "--library", library.folder]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)
            printed, noted = process.communicate()
    assert not printed
    assert "saved" in noted and "Traceback" not in noted


def told(page, words):
    expect(page.locator("#toast")).to_contain_text(words)


def follow(page, link):
    """Until the next page has loaded, since keys pressed before its script runs are lost."""
    with page.expect_navigation():
        page.get_by_role("link", name=link).click()


def pick(page, typed):
    page.get_by_role("dialog").get_by_role("combobox").fill(typed)
    page.keyboard.press("Enter")


def test_a_whole_review_outlasts_a_restart(page, library, tmp_path):
    one, two, three, four = library.people()
    cards, tiles = page.locator(".cards > li"), page.locator(".tiles .pick")
    with reviewing(library) as address:
        page.goto(address)
        assert "token" not in page.url

        # Names are typed one after another, without waiting for the page.
        page.keyboard.type("eSubject 1\nSubject 2\nSubj")
        expect(page.get_by_role("option")).to_have_count(2)
        told(page, "Named Subject 2")
        expect(page.locator(f"#name-{three.id}")).to_have_value("Subj")
        page.keyboard.press("Escape")

        for person in (three, four):
            page.get_by_label(f"Select Person {person.id}").check()
        page.get_by_role("button", name="Merge").click()
        expect(cards).to_have_count(3)

        follow(page, "Subject 1")
        follow(page, "Doubtful first")
        rejected = int(tiles.first.input_value())
        tiles.first.click()
        page.keyboard.press("x")
        told(page, "Took 1 face out of Subject 1")

        tiles.nth(0).click()
        tiles.nth(2).click(modifiers=["Shift"])
        expect(page.locator("#tally")).to_have_text("3 selected")
        page.get_by_role("button", name="Ignore").click()
        expect(tiles).to_have_count(one.faces - 4)
        page.locator("#toast").get_by_role("button", name="Undo").click()
        expect(tiles).to_have_count(one.faces - 1)

        split = [int(tiles.nth(n).input_value()) for n in (0, 1)]
        tiles.first.focus()
        page.keyboard.press("Shift+ArrowRight")
        page.keyboard.press("s")
        told(page, "from 2 faces")
        expect(page.locator(".pick:focus")).to_have_count(1)

        tiles.first.focus()
        page.keyboard.press("Enter")
        page.wait_for_url("**/photos/*")
        page.get_by_role("button", name="Add a missed face").click()
        photo = library.photo(int(re.search(r"photos/(\d+)", page.url)[1]))
        frame = page.locator("#frame").bounding_box()
        zoom = frame["width"] / photo.width
        page.mouse.move(frame["x"] + 35 * zoom, frame["y"] + 30 * zoom)
        page.mouse.down()
        page.mouse.move(frame["x"] + 5 * zoom, frame["y"] + 10 * zoom)
        page.mouse.up()
        pick(page, "Subject 9")
        told(page, "Added Subject 9")
        shown = page.locator(".box", has_text="Subject 9").bounding_box()
        assert (shown["x"] - frame["x"]) / zoom == pytest.approx(5, abs=1.5)

        follow(page, "Export")
        page.get_by_label("Put the folders in").fill(str(tmp_path / "out"))
        page.get_by_role("button", name="Export").click()
        expect(page.locator("#outcome")).to_contain_text("22 photos in")

    assert [file.name for file in (tmp_path / "out" / "Subject 9").iterdir()] == [photo.path.name]
    assert "Subject 9" in (library.folder / "decisions.json").read_text(encoding="utf-8")
    page.get_by_role("button", name="Undo").click()
    told(page, "facefold is not running")

    with reviewing(library) as address:
        page.goto(address)
        expect(cards).to_have_count(5)
        for person, name in ((one, "Subject 1"), (two, "Subject 2")):
            expect(page.locator(f"#name-{person.id}")).to_have_value(name)
        assert max(person.faces for person in library.people()) == three.faces + four.faces
        assert library.face(rejected).name is None
        split_off = library.faces(library.face(split[0]).person)
        assert {face.id for face in split_off if face.confirmed} == set(split)
        [drawn] = library.faces("Subject 9")
        assert drawn.box == pytest.approx((5, 10, 30, 20), abs=1)
        page.keyboard.press("z")
        expect(cards).to_have_count(4)


def test_a_port_in_use_is_a_clear_error(stranger, library):
    port = stranger.base_url.port
    ended = run("review", "--no-browser", "--library", library.folder, "--port", port)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.startswith(f"error: port {port} is in use")


def test_questions_are_answered_skipped_and_undone_by_key(page, blank, serve):
    # Four pairs of tight groups, each pair too far apart to be joined and near enough to ask about.
    axes = np.eye(64)
    lobes = [axes[n] + 0.6 * axes[8 + 2 * n + side] for n in range(4) for side in (0, 1)]
    noise = np.random.default_rng(0).normal(0, 0.03, (40, 64))
    blank.add_descriptors(np.repeat(lobes, 5, axis=0) + noise, match_distance=0.5)
    blank.group(GroupSettings(cutoff=0.15))
    total = len(blank.suggestions())
    assert len(blank.people()) == 8 and total >= 4
    page.goto(serve(blank).server.address)
    follow(page, "A few answers")
    stage = page.locator("#stage")
    for key, question, people in [("y", 2, 7), ("z", 1, 8), ("n", 2, 8), ("s", 3, 8)]:
        page.keyboard.press(key)
        expect(stage).to_contain_text(f"Question {question} of")
        assert len(blank.people()) == people
    assert len(blank.suggestions()) == total - 1

    page.goto(page.url.replace("skipped=1", f"skipped={total - 1}"))
    page.get_by_role("button", name="Look again").click()
    expect(stage).to_contain_text("Question 1 of")


def test_choosing_from_the_completions_merges(page, owner, library):
    library.name(1, "Subject 1")
    together = library.person(1).faces + library.person(2).faces
    page.goto(owner.server.address)
    page.goto(f"{owner.origin}/people/2")
    page.get_by_label("Name of Person 2").fill("sub")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".tiles li")).to_have_count(together)
    expect(page.locator(".name")).to_have_value("Subject 1")
    page.keyboard.press("z")
    expect(page.get_by_label("Name of Person 2")).to_have_value("")


def test_photos_are_leafed_through_and_drawn_on_by_key(page, owner, library):
    first, second, *_ = library.faces(1)
    page.goto(owner.server.address)
    page.goto(f"{owner.origin}/people/1")
    for key in ("ArrowRight", "Space", "Enter"):
        page.keyboard.press(key)
    for face, key in ((first, "ArrowRight"), (second, "d")):
        page.wait_for_url(f"**/photos/{face.photo}?face={face.id}")
        page.keyboard.press(key)
    for key in ("ArrowUp", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    pick(page, "Subject 9")
    told(page, "Added Subject 9")
    [drawn] = library.faces("Subject 9")
    assert drawn.photo == second.photo and drawn.box.width > drawn.box.height
    page.keyboard.press("Escape")
    expect(page.locator(f"#face-{first.id} .pick")).to_be_checked()


def test_suggested_faces_are_marked_and_confirmed(page, owner, library, album, tmp_path):
    library.name(1, "Subject 1")
    alone = next(face for face in library.faces(1) if len(library.faces(photo=face.photo)) == 1)
    [subject] = album.truth[next(p for p in album.truth if Path(p).name == alone.path.name)]
    side_by_side([orl_faces()[subject][9]]).save(unseen := tmp_path / "unseen.jpg")
    [added] = scan_a_copy(library, unseen, tmp_path / "new.jpg")
    page.goto(owner.server.address)
    follow(page, "1 to confirm")
    page.get_by_label("Face in new.jpg, to confirm").click()
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect(page.locator(".empty")).to_contain_text("Nothing is left to confirm")
    assert library.face(added.id).confirmed


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")
def test_names_and_file_names_made_of_html_stay_text(page, owner, library, tmp_path):
    odd = tmp_path / HTML / (HTML + os.fsdecode(b"\xff.jpg"))
    [added, *_] = scan_a_copy(library, library.photo(1).path, odd)

    def shows_it_as_text(selector):
        expect(page.locator(selector).first).to_contain_text(HTML)
        expect(page.locator("[onerror], img[src=x]")).to_have_count(0)

    page.goto(owner.server.address)
    page.locator("#name-1").fill(HTML)
    page.keyboard.press("Enter")
    shows_it_as_text("#toast")
    page.locator("#name-2").fill(HTML[:9])
    shows_it_as_text("#completions")
    page.keyboard.press("Escape")
    page.get_by_label("Search names").fill(HTML)
    expect(page.locator(".cards .name")).to_have_count(1)
    follow(page, HTML)
    shows_it_as_text("h1")

    page.goto(f"{owner.origin}/photos/{added.photo}")
    shows_it_as_text("h1")
    page.locator(".box").first.click()
    pick(page, HTML)
    shows_it_as_text(".box")

    # The drive is unplugged: the page says so, and the faces can still be changed.
    odd.unlink()
    page.reload()
    expect(page.get_by_text("cannot be shown right now")).to_be_visible()
    shows_it_as_text("#reason")
    page.get_by_role("button", name="Not them").first.click()
    shows_it_as_text("#toast")


def test_every_page_fits_a_phone_and_labels_its_controls(page, owner, library):
    library.name(1, "Subject " * 20)
    library.reject(library.faces(1)[-1].id)
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.goto(owner.server.address)
    for address in ("/", "/people/1", "/faces", "/photos/1", "/suggestions", "/export"):
        page.goto(owner.origin + address)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
        outline = page.locator("body").aria_snapshot()
        controls = "button|link|checkbox|combobox|searchbox|textbox|radio|img"
        assert "- link " in outline
        assert not re.findall(rf"^\s*- (?:{controls})(?::.*)?$", outline, re.MULTILINE), address
