import numpy as np
import pytest

from facefold.photos import jpeg_bytes, open_photo
from facefold.vision import tracks
from facefold.vision.packs import find_pack


@pytest.fixture(scope="module")
def follow(pack_folder, data):
    """Follows frames given as text, one a second: a letter is a person, and a dot a bare wall."""
    networks = find_pack(pack_folder).load("cpu")
    photos = sorted((data / "lfw").glob("Ad*/*_0001.jpg"))
    tiles = {"ABC"[n]: open_photo(photos[n]).pixels()[40:210, 55:195] for n in range(3)}
    tiles["."] = np.zeros_like(tiles["A"])

    def run(*frames):
        tracker = tracks.Tracker(networks)
        rows = (np.hstack([tiles[each] for each in frame]) for frame in frames)
        times = tracker.follow(enumerate(open_photo(jpeg_bytes(row)) for row in rows), threads=2)
        assert list(times) == list(range(len(frames)))
        return tracker.tracks()

    return run


def test_a_face_is_one_track_however_long_it_stays_and_wherever_it_returns(follow):
    (track,) = follow(*["A.."] * 6, *["..."] * 3, "..A")
    assert len(track.faces) == 1


def test_a_cut_to_someone_in_the_same_place_starts_a_track(follow):
    first, second = follow("A.", "A.", "B.", "B.")
    assert (first.faces[0].time, second.faces[0].time) == (0, 2)
    assert first.scene != second.scene


def test_faces_of_one_frame_are_different_people_however_alike(follow):
    found = follow("AA.", "AAB", ".CB")
    assert len(found) == 4
    assert len({track.scene for track in found}) == 1


def test_the_number_of_tracks_is_bounded(follow, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_TRACKS", 2)
    assert len(follow("AB", "CB")) == 2
