"""Long random histories of a library and its export."""

import random
from dataclasses import replace

import pytest

NAMES = [None, "Anna", "anna", "Bo", "Person 1", "a/b", "a:b"]
FILES = ["x.jpg", "X.JPG", "x.png", "x (2).jpg"]


def something_happens(shelf, chance, step):
    people = chance.sample(range(4), chance.randrange(3))
    path = chance.choice([path for path in shelf.known if path.exists()] or [None])
    copies = [name for name in sorted(shelf.tree()) if not (shelf.out / name).is_symlink()]
    match chance.randrange(8) if path else 0:
        case 0 | 1:
            shelf.add(f"{step}/{chance.choice(FILES)}", *people)
        case 2:
            shelf.regroup(path, *people)
        case 3:
            shelf.names[chance.randrange(4)] = chance.choice(NAMES)
        case 4:
            path.with_name(chance.choice([path.name, path.stem]) + ".xmp").write_text("*" * step)
        case 5:
            path.unlink()
            shelf.known[path] = replace(shelf.known[path], online=False)
        case 6:
            del shelf.known[path]
        case 7 if copies:
            edited = shelf.out / chance.choice(copies)
            edited.unlink()
            edited.write_text(f"edit {step}")


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_lost_everyone_has_their_photos_and_a_repeat_changes_nothing(shelf, seed):
    chance = random.Random(seed)
    mode = "copy"
    for step in range(1, 50):
        something_happens(shelf, chance, step)
        if chance.random() < 0.5:
            continue
        mode = chance.choice([mode, mode, "copy", "hardlink", "symlink"])
        originals = shelf.tree(shelf.photos)
        precious = {each for each in shelf.tree().values() if each and not each.startswith(b"*")}
        foretold, report = shelf.export(mode=mode, dry_run=True), shelf.export(mode=mode)
        assert replace(foretold, changes=(), kept=()) == replace(report, changes=(), kept=())
        assert shelf.tree(shelf.photos) == originals
        assert precious <= {*shelf.tree().values(), *originals.values()}
        assert [each for each in report.skipped if each.path.exists()] == []
        held = list(shelf.tree().values())
        edits = sum(each.reason.startswith("edited") for each in report.kept)
        lacking = 0
        for each in shelf.appearances():
            if each.online:
                folders = {name or number for number, name in each.people}
                lacking += max(len(folders) - held.count(each.path.read_bytes()), 0)
        assert lacking <= edits
        assert not shelf.export(mode=mode).changes
