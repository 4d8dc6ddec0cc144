import numpy as np

from facefold import Library


def test_a_crowded_photo_keeps_one_face_for_each_descriptor(tmp_path):
    descriptors = np.random.default_rng(0).normal(size=(300, 8))

    def add(rows, photo):
        photos = [photo] * len(rows)
        return library.add_descriptors(descriptors[rows], match_distance=0.6, photos=photos)

    with Library(tmp_path) as library:
        first = add([*range(200), 0], "crowd")
        again = add(list(range(100, 300)), "crowd")
        assert first[-1] == first[0] and again[:100] == first[100:200]
        assert len({library.face(face).box for face in first + again}) == 300
        assert add([0], "another") != first[:1]
