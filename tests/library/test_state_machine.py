"""Long random lives of a library, beside a plain model of what its owner has decided."""

import copy
import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import numpy as np
import pytest

from examples.make_sample import make_album
from facefold.errors import DecisionError
from facefold.records import Box, GroupSettings
from tests.library import editing
from tests.support import QuickLibrary, ids

NAMES = ["A", "B", "C", "D", "a"]
SEEDS = int(os.environ.get("FACEFOLD_TEST_SEEDS", 4))
STEPS = 250


@dataclass
class Decided:
    pins: dict = field(default_factory=dict)  # face: person, or None when ignored
    names: dict = field(default_factory=dict)
    hidden: set = field(default_factory=set)
    rejections: set = field(default_factory=set)  # (face, person)
    apart: set = field(default_factory=set)
    provisional: set = field(default_factory=set)  # pinned faces that nobody chose


class Life:
    def __init__(self, seed, folder, source, packs):
        self.random = random.Random(seed)
        self.photos, self.packs = folder / "photos", packs
        self.photos.mkdir()
        self.waiting = sorted(source.rglob("*.jpg"))
        self.random.shuffle(self.waiting)
        self.numbers = count()
        self.library = QuickLibrary(folder / "library", model=packs[0])
        self.now, self.past, self.anchors = Decided(), [], {}
        self.origins = {}  # a file's name: its source, and the matrix to that one's pixels
        for _ in range(6):
            self.add_photos()
        self.library.group()

    # What happens to a library.

    def add_photos(self):
        for _ in range(min(3, len(self.waiting))):
            source, name = self.waiting.pop(), f"{next(self.numbers)}.jpg"
            shutil.copy(source, self.photos / name)
            self.origins[name] = source, np.eye(3)
        self.library.scan(self.photos)

    def move_photo(self):
        self.to_new_name(self.pick([shutil.move, shutil.copy]))
        self.library.scan(self.photos)

    def to_new_name(self, act):
        old, new = self.pick(sorted(self.photos.iterdir())), f"{next(self.numbers)}.jpg"
        self.origins[new] = self.origins[old.name]
        return act(old, self.photos / new)

    def edit_photo(self):
        """In place, as it is renamed, as a copy, or as its whole folder moves."""
        how = self.pick(["in place", "in place", "folder", shutil.move, shutil.copy])
        path = self.to_new_name(how) if callable(how) else self.pick(sorted(self.photos.iterdir()))
        edits = [editing.rate, editing.turn, partial(editing.turn, by_tag=False)]
        edits.append(partial(editing.save_again, quality=self.pick([70, 92])))
        if min(editing.upright(path).size) > 240:
            edits.append(partial(editing.resize, factor=self.pick([0.6, 0.96])))
        # A cropped copy under another name is sometimes missed, and then is a photo of its own.
        if min(editing.upright(path).size) > 240 and how is not shutil.copy:
            edits.append(
                lambda path: editing.crop(path, *(self.random.random() / 12 for _ in "ltrb"))
            )
        source, matrix = self.origins[path.name]
        self.origins[path.name] = source, matrix @ self.pick(edits)(path)
        if how == "folder":
            self.move_root()
        self.library.scan(self.photos)

    def move_root(self):
        old, self.photos = self.photos, self.photos.with_name(f"photos{next(self.numbers)}")
        old.rename(self.photos)
        self.library.scan(old)
        self.library.scan(self.photos)

    def regroup(self):
        how = GroupSettings(
            method=self.pick(["whispers", "whispers", "felzenszwalb"]),
            cutoff=self.pick([None, None, 0.01, 0.06, 0.5, 1.2]),
            seed=self.random.randrange(3),
        )
        self.library.group(how, full=self.random.random() < 0.5)

    def change_model(self):
        self.library.use_model(self.pick(self.packs))

    def reopen(self):
        self.library.close()
        self.library = QuickLibrary(self.library.folder)

    def undo(self):
        steps = min(self.random.randint(1, 4), len(self.past))
        if steps:
            self.library.undo(steps)
            self.now, self.past = self.past[-steps], self.past[:-steps]

    # Decisions: the model first, from what the user sees, and then the library.

    def name(self):
        person, name = self.person(), self.pick(NAMES)
        namesake = next((p for p, n in self.now.names.items() if n.lower() == name.lower()), None)
        if namesake == person:
            namesake = None
        name = self.now.names.get(namesake, name)
        for one in (person, namesake):
            if one and one not in self.now.names:
                self.claim(one)
        result = self.library.name(person, name).id
        if namesake:
            self.join(person, namesake, result)
        self.now.names[result] = name
        self.now.hidden.discard(result)

    def merge(self):
        one, other = self.person(), self.person()
        if one == other or {one, other} <= self.now.names.keys():
            with pytest.raises(DecisionError):
                self.library.merge(one, other)
            return False
        for person in {one, other} - self.now.names.keys():
            self.claim(person)
        return self.join(one, other, self.library.merge(one, other).id)

    def split(self):
        faces = self.some_faces()
        sources = {face.person for face in faces} - {None}
        with self.holding(sources):
            person = self.library.split(ids(faces)).id
        self.pin(faces, person)
        self.now.apart |= {frozenset((person, source)) for source in sources}

    def assign(self):
        faces, person = self.some_faces(), self.person()
        self.anchor([person])
        with self.holding({face.person for face in faces} - {None, person}, may_let_go=True):
            self.library.assign(person, ids(faces))
        self.pin(faces, person)

    def reject(self):
        face = self.pick(self.library.faces(self.person()))
        with self.holding([face.person]):
            self.library.reject(face.id)
        self.now.pins.pop(face.id, None)
        self.now.rejections.add((face.id, face.person))

    def ignore(self):
        faces = self.some_faces()[:1]
        self.library.ignore(ids(faces))
        self.pin(faces, None)

    def hide(self):
        person = self.person()
        if person not in self.now.names:
            self.claim(person)
        self.library.ignore_person(person)
        self.now.hidden.add(person)

    def confirm(self):
        self.claim(person := self.person())
        self.library.confirm_person(person)

    def keep_apart(self):
        pair = frozenset((self.person(), self.person()))
        if len(pair) < 2:
            return False
        self.anchor(pair)
        self.library.keep_apart(*pair)
        return self.now.apart.add(pair)

    def draw(self):
        person, photo = self.person(), self.library.photo(self.pick(self.faces()).photo)
        self.anchor([person])
        box = (next(self.numbers) % 20 * 8, len(self.past) // 20 * 8, 6, 6)
        source, matrix = self.origins[photo.path.name]
        place = editing.middle(Box(*box), matrix)
        taken = (at for one, at in self.anchors.values() if one == source)
        if box[0] + 6 > photo.width or any(np.linalg.norm(at - place) < 16 for at in taken):
            return False
        return self.pin([self.library.draw(photo.id, box, person)], person)

    # The model's own steps.

    def claim(self, person):
        self.pin(self.library.faces(person), person)

    def anchor(self, persons):
        for person in set(persons) - set(self.now.pins.values()):
            self.claim(person)

    @contextmanager
    def holding(self, groups, may_let_go=False):
        """A group that faces leave gets a few pins, which the library chooses.

        Only an `assign` may take away those that an `assign` gave.
        """
        now = self.now
        unpinned = set(groups) - set(now.pins.values())
        yield
        for group in groups:
            faces = [face for face in self.faces() if face.person == group]
            confirmed = [face for face in faces if face.confirmed]
            if group in unpinned:
                assert len(confirmed) <= 5
                assert confirmed or not faces
                self.pin(confirmed, group)
                now.provisional |= ids(confirmed) if may_let_go else set()
            elif may_let_go and not confirmed:
                for face in ids(faces) & now.provisional:
                    now.pins.pop(face, None)

    def pin(self, faces, person):
        for face in faces:
            self.now.provisional.discard(face.id)
            self.now.pins[face.id] = person
            self.now.rejections.discard((face.id, person))

    def join(self, one, other, result):
        now, both = self.now, {one, other}
        assert result in both

        def after(person):
            return result if person in both else person

        now.rejections = {(face, after(person)) for face, person in now.rejections}
        pins = {face: after(person) for face, person in now.pins.items()}
        now.pins = dict(pins.items() - now.rejections)
        now.apart = {pair for old in now.apart if len(pair := frozenset(map(after, old))) == 2}
        now.names = {after(person): name for person, name in now.names.items()}
        now.hidden = now.hidden - both | ({result} if both <= now.hidden else set())

    def pick(self, choices):
        return self.random.choice(choices)

    def everyone(self):
        return self.library.people(limit=999) + self.library.people("hidden", limit=999)

    def person(self):
        return self.pick(self.everyone()).id

    def faces(self):
        loose = self.library.faces(which="ungrouped") + self.library.faces(which="ignored")
        return loose + [face for one in self.everyone() for face in self.library.faces(one.id)]

    def some_faces(self):
        return self.random.sample(self.faces(), self.random.randint(1, 3))

    def step(self):
        events = [self.add_photos, self.move_photo, self.move_root, self.change_model, self.reopen]
        events += [self.edit_photo] * 3
        decisions = [self.name, self.name, self.merge, self.split, self.assign, self.reject]
        decisions += [self.reject, self.ignore, self.hide, self.confirm, self.keep_apart, self.draw]
        action = self.pick(events + decisions + [self.regroup, self.undo] * 4)
        before = copy.deepcopy(self.now)
        if action not in decisions:
            action()
        elif self.everyone():
            if action() is False:
                self.now = before
            else:
                self.past.append(before)

    def check(self):
        faces, now = {face.id: face for face in self.faces()}, self.now
        decided = {
            face.id: face.person
            for face in faces.values()
            if face.confirmed or (face.ignored and face.person is None)
        }
        # Only a drawn face lies so near the edge that a crop can take it.
        gone = now.pins.keys() - faces.keys()
        assert not any(self.is_in_a_file(face) for face in gone)
        assert decided == {face: now.pins[face] for face in now.pins.keys() - gone}
        for face in faces.values():
            assert face.name == now.names.get(face.person)
            assert (face.id, face.person) not in now.rejections
            assert face.person is None or face.ignored == (face.person in now.hidden)
            self.check_place(face)
        assert self.library.status().photos == len({source for source, _ in self.origins.values()})
        for one in self.library.suggestions(None):
            if one.other:
                assert frozenset((one.person.id, one.other.id)) not in now.apart
                assert not (one.person.name and one.other.name)
            else:
                assert (one.other_face, one.person.id) not in now.rejections
        assert len(self.library.history()) == len(self.past)
        self.check_counts(faces.values())

    def check_place(self, face):
        """Whatever file shows it now, it is the spot of the picture that it always was."""
        source, matrix = self.origins[face.path.name]
        place = editing.middle(face.box, matrix)
        first_source, first_place = self.anchors.setdefault(face.id, (source, place))
        assert source == first_source
        assert np.linalg.norm(place - first_place) < 4 + face.box.width / 4

    def is_in_a_file(self, face):
        source, place = self.anchors[face]
        for path in self.photos.iterdir():
            if self.origins[path.name][0] == source:
                at = np.linalg.solve(self.origins[path.name][1], [*place, 1])[:2]
                if (at > 4).all() and (at + 4 < editing.upright(path).size).all():
                    return True
        return False

    def check_counts(self, faces):
        photos = {one.id: {f.photo for f in faces if f.person == one.id} for one in self.everyone()}
        sizes = Counter(face.person for face in faces)
        suggested = Counter(face.person for face in faces if face.suggested)
        for one in self.everyone():
            assert (one.faces, one.photos) == (sizes[one.id], len(photos[one.id]))
            assert one.suggested == suggested[one.id]
            shared = {other.id: number for other, number in self.library.companions(one.id, 999)}
            assert shared == {
                other: len(photos[other] & photos[one.id])
                for other in photos.keys() - {one.id} - self.now.hidden
                if photos[other] & photos[one.id]
            }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    make_album(folder, people=5, photos_each=6, groups=4)
    return folder


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_decision_is_lost_or_contradicted(seed, tmp_path, source, pack_folder):
    life = Life(seed, tmp_path, source, [pack_folder, "dlib"])
    for _ in range(STEPS):
        life.step()
        life.check()
    while life.past:
        life.undo()
    life.check()
    assert life.library.people("named") == []
    life.library.close()
