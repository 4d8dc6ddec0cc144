import numpy as np
from PIL import Image

from facefold import Library
from facefold.catalog import paths
from facefold.photos import PhotoFile
from facefold.records import GroupSettings


def test_the_count_of_faces_to_confirm_follows_photos_that_come_and_go(tmp_path):
    files = [tmp_path / f"{shade}.png" for shade in range(8)]
    for shade, file in enumerate(files):
        Image.new("L", (40, 30), shade).save(file)
    with Library(tmp_path / "library") as library:
        faces = library.add_descriptors(1 + np.eye(8, 64) / 2, match_distance=0.5, photos=files)
        person = library.assign("Subject 1", faces[:4]).id
        library.group(GroupSettings(cutoff=0.2))
        db, photo = library._db, library.photo(files[0]).id

        for change, expected in [
            (lambda: paths.remove(db, [files[0], files[1], files[7]]), 3),
            (lambda: paths.record(db, PhotoFile(files[0], 1, 1, (), ""), photo), 3),
            (lambda: library.draw(photo, (20, 10, 9, 9), person), 3),
            (library.undo, 3),
            (lambda: library.forget_path(files[1]), 3),
            (lambda: library.forget_path(files[2]), 3),
            (lambda: library.forget_path(files[6]), 2),
            (lambda: library.confirm(faces[5]), 1),
        ]:
            change()
            listed = library.faces(person, which="suggested")
            assert library.person(person).suggested == len(listed) == expected
