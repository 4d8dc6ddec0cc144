"""Keeps what this release stores, for `test_released.py` to open in every later one.

    python -m tests.catalog.release

The photos are plain colours and the descriptors random, so no face is in the repository.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from facefold import Library
from facefold.catalog.migrations import MIGRATIONS

RELEASED = Path(__file__).with_name("released")
DATABASES = {"catalog": "library/catalog.sqlite3", "ledger": "out/.facefold-export.sqlite3"}
ANYWHERE = Path("/home")
PEOPLE, PHOTOS_EACH = 6, 4


def write_photo(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (40, 30), number).save(path)
    os.utime(path, (10**9, 10**9))
    return path


def write_photos(home):
    return [write_photo(home / "photos" / f"{n}.pgm", n) for n in range(PEOPLE * PHOTOS_EACH)]


def moved(script, old, new):
    """An SQL script with its paths, which are written in hexadecimal, under another folder."""
    return script.replace(*(f"X'{os.fsencode(home).hex().upper()}" for home in (old, new)))


def shown(library, home):
    """What the user sees of a library."""
    persons = library.people(limit=99) + library.people("hidden", limit=99)
    faces = [library.faces(photo=path) for path in sorted((home / "photos").iterdir())]
    return {
        "people": sorted([p.id, p.name, p.hidden, p.faces, p.cover] for p in persons),
        "faces": [[f.id, f.path.name, *f.box, f.person, f.state] for some in faces for f in some],
        "history": [decision.what for decision in library.history()],
    }


def live(library, home):
    """Every kind of decision, both before and after the last grouping."""
    random = np.random.default_rng(0)
    descriptors = np.repeat(np.eye(16)[:PEOPLE], PHOTOS_EACH, axis=0)
    descriptors += 0.05 * random.normal(size=descriptors.shape)
    photos = write_photos(home)
    boxes = [(10, 5, 20, 20)] * len(photos)
    faces = library.add_descriptors(descriptors, match_distance=0.6, photos=photos, boxes=boxes)
    library.group()
    first, second, third, fourth, fifth, sixth = (
        library.face(face).person for face in faces[::PHOTOS_EACH]
    )
    library.name(first, "Naïve / first")
    library.reject(faces[0])
    library.set_cover(faces[2])
    library.merge(second, third)
    library.split(faces[4], "Split")
    library.ignore(faces[5])
    library.draw(photos[1], (0, 0, 8, 8), "Drawn")
    library.group(full=True)
    library.keep_apart(first, fourth)
    library.ignore_person(fifth)
    library.name(sixth, "Last")
    library.born("Last", "2001-02")
    library.export(home / "out")


def main():
    folder = RELEASED / str(len(MIGRATIONS) + 1)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary).resolve()
        with Library(home / "library") as library:
            live(library, home)
            library.dump_decisions(folder / "decisions.json")
            exported = sorted(p.relative_to(home).as_posix() for p in home.glob("out/*/*.pgm"))
            expected = shown(library, home) | {"exported": exported}
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
        for name, path in DATABASES.items():
            with closing(sqlite3.connect(home / path)) as connection:
                [version] = connection.execute("PRAGMA user_version").fetchone()
                script = "\n".join([*connection.iterdump(), f"PRAGMA user_version = {version};\n"])
            (folder / f"{name}.sql").write_text(moved(script, home, ANYWHERE), "utf-8")


if __name__ == "__main__":
    main()
