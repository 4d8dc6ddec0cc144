import time
from datetime import datetime
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from benchmarks.films import Coding, write_video
from facefold.errors import PhotoError
from facefold.photos import video as videos
from facefold.photos.video import frame_at, open_video
from facefold.photos.video_dates import date_of

SMALL = Coding(size=(176, 144), rate=10, bits_a_pixel=1)
SCENE = np.zeros((144, 176, 3), np.uint8)
SCENE[:72, :88], SCENE[:72, 88:], SCENE[72:, :88] = (200, 140, 110), (90, 60, 45), (128, 128, 128)


def clock(seconds, rate=10):
    """Frames whose brightness tells their time."""
    return (np.full_like(SCENE, 20 + round(20 * n / rate)) for n in range(seconds * rate))


def shown(picture):
    return (picture.pixels().mean() - 20) / 20


def first_frame(path):
    with open_video(path) as video:
        return next(video.samples()).picture


@pytest.mark.parametrize(
    ("suffix", "codec", "key_seconds"),
    [
        ("mp4", "libx264", 0.5),
        ("mp4", "libx264", 1),
        ("mkv", "libx264", 60),
        ("mov", "libx265", 1),
        ("mov", "libx265", 3),
        ("mts", "libx264", 2.5),
        ("mpg", "mpeg2video", 0.5),
        ("avi", "mpeg4", 4),
        ("avi", "dvvideo", 0),
        ("3gp", "h263", 1.5),
        ("webm", "libvpx-vp9", 5),
        ("wmv", "wmv2", 3),
    ],
)
def test_frames_come_about_a_second_apart_and_are_found_again(tmp_path, suffix, codec, key_seconds):
    coding = SMALL._replace(codec=codec, key_seconds=key_seconds)
    if codec in ("mpeg2video", "dvvideo"):
        coding = coding._replace(rate=25, size=(720, 576) if codec == "dvvideo" else coding.size)
    frames = (cv2.resize(frame, coding.size) for frame in clock(6, coding.rate))
    path = write_video(tmp_path / f"a.{suffix}", frames, coding)
    with open_video(path) as video:
        samples = list(video.samples())
        assert (video.duration, video.damaged) == (pytest.approx(6, abs=0.25), False)
    times = [sample.time for sample in samples]
    assert np.diff([0, *times, 6]).max() < 1.6
    assert len(times) <= 7
    assert [shown(sample.picture) for sample in samples] == pytest.approx(times, abs=0.3)
    for sample in samples:
        assert shown(frame_at(path, sample.time)) == pytest.approx(shown(sample.picture))


def test_a_large_video_is_read_by_its_key_frames_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(videos, "_LARGE", 100)
    with open_video(write_video(tmp_path / "a.mp4", clock(6), SMALL._replace(key_seconds=2))) as v:
        assert [sample.time for sample in v.samples()] == [0, 2, 4]


def test_a_camcorders_scenes_follow_one_another_though_its_clock_restarts(tmp_path):
    path = write_video(tmp_path / "a.mts", clock(4), SMALL)
    path.write_bytes(path.read_bytes() * 2)
    with open_video(path) as video:
        samples = list(video.samples())
    assert [shown(each.picture) for each in samples] == pytest.approx([0, 1, 2, 3] * 2, abs=0.2)
    assert [each.time for each in samples] == pytest.approx(range(8), abs=0.3)
    assert shown(frame_at(path, samples[6].time, video.duration)) == shown(samples[6].picture)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_frame_is_turned_as_a_player_turns_it(tmp_path, degrees, mirrored):
    def turn(_, stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    expected = np.rot90(SCENE, degrees // 90)[:, :: -1 if mirrored else 1]
    pixels = first_frame(write_video(tmp_path / "a.mp4", [SCENE], SMALL, turn)).pixels()
    assert np.abs(pixels.astype(int) - expected).mean() < 3


def test_wide_pixels_are_made_square(tmp_path):
    def stretch(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    picture = first_frame(write_video(tmp_path / "a.mp4", [SCENE], SMALL, stretch))
    assert picture.pixels().shape == (144, 264, 3) == (picture.height, picture.width, 3)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_shows_in_ordinary_colours(tmp_path, transfer):
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = 203 * (SCENE / 255) ** 2.2 @ np.transpose(to_bt2020)
    if transfer == 16:
        power = (light / 10_000) ** (2610 / 16384)
        signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        scene = (light / 1000) ** (1 / 1.2)
        bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)

    def mark(_, stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9

    coding = SMALL._replace(codec="libx265", pixel_format="yuv420p10le")
    path = write_video(tmp_path / "a.mov", [(signal * 255).round().astype(np.uint8)], coding, mark)
    patches = np.s_[36::72, 44::88]
    assert np.abs(first_frame(path).pixels()[patches].astype(int) - SCENE[patches]).max() < 12


def test_every_playable_container_is_read_as_opencv_reads_it(data):
    unplayable = []
    for path in sorted((data / "videos" / "containers").glob("*.[!H]*")):
        playable, theirs = cv2.VideoCapture(str(path)).read()
        if playable:
            assert np.abs(first_frame(path).pixels().astype(int) - theirs[..., ::-1]).mean() < 4
        else:
            unplayable.append(path.name)
            with pytest.raises(PhotoError, match="no frame"):
                first_frame(path)
    assert unplayable == ["quicktime-jpeg.mov"]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone as Unix does")
def test_the_date_is_what_the_clock_showed_and_is_trusted_only_from_a_camera(monkeypatch):
    utc = {"creation_time": "2019-07-04T23:30:00.000000Z"}
    apple = {"com.apple.quicktime.creationdate": "2019-07-04T16:30:00-0700", "make": "Apple"}
    camcorder = b"..MDPM\x09\x13\0\0\0\0\x18\x02\x20\x09\x12\x19\x24\x18\0\0\3\x70"
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC-2")
        time.tzset()
        found = [date_of(each) for each in (utc, utc | {"com.android.version": "9"}, utc | apple)]
    time.tzset()
    assert [each[:2] for each in (*found, date_of({}, camcorder))] == [
        (datetime(2019, 7, 5, 1, 30), "digitized"),
        (datetime(2019, 7, 5, 1, 30), "camera"),
        (datetime(2019, 7, 4, 16, 30), "camera"),
        (datetime(2009, 12, 24, 18), "camera"),
    ]
    assert date_of({"date": "2019", "creation_time": "soon"}) is None


def test_what_is_whole_of_a_damaged_video_is_read(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (60, 144, 176, 3), np.uint8)
    path = write_video(tmp_path / "a.mkv", noise, SMALL)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with open_video(path) as video:
        assert 2 <= len(list(video.samples())) < 6
        assert video.damaged


def test_what_is_no_video_is_refused_and_leads_to_no_other_file(tmp_path, monkeypatch):
    whole = write_video(tmp_path / "other.mp4", clock(1), SMALL).read_bytes()
    monkeypatch.chdir(tmp_path)
    for content in (b"text", whole[:200], b"ffconcat version 1.0\nfile other.mp4\n", b""):
        (tmp_path / "a.mp4").write_bytes(content)
        with pytest.raises(PhotoError, match="damaged" if content else "empty"):
            first_frame(tmp_path / "a.mp4")


def test_a_video_over_the_limit_is_refused_before_it_is_read(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("mpeg4", 1, width=176, height=144)
        for second in (0, 13 * 3600):
            frame = av.VideoFrame.from_ndarray(SCENE, "rgb24")
            frame.pts = second
            container.mux(stream.encode(frame))
    with pytest.raises(PhotoError, match="limit of 12 hours"), open_video(tmp_path / "a.mkv"):
        pass
