"""A video as a stream of a few frames, decoding as little as will show everyone in it.

A key frame decodes by itself, and any other needs all since the last key frame. So packets are
held back undecoded, and are dropped if the next key frame comes soon enough.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from facefold.errors import PhotoError
from facefold.files import reason_for
from facefold.photos.decoders import check_size
from facefold.photos.formats import MAX_VIDEO_HOURS
from facefold.photos.picture import Picture
from facefold.photos.reading import open_regular
from facefold.photos.video_dates import date_of
from facefold.photos.video_frames import FrameDecoder

# Seconds.
_STEP = 1.0
_SOONEST_KEY = 0.9
_LONGEST_GAP = 1.25
_LONGEST_GAP_WHEN_LARGE = 2.05
"""Whoever is on screen for two seconds still meets a key frame, at a fifth of the work."""
_JUMP = 10.0

_LARGE = 1280 * 720
_MOST_HELD = 1000

# FFmpeg goes by content, and a playlist named .mp4 would have it open other files, or addresses.
_ONLY_CONTAINERS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,dv,mpegvideo,m4v,h264,hevc",
    "protocol_whitelist": "none",
}
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders: unknown, and none

_Packet = av.Packet[VideoStream]


class Sample(NamedTuple):
    time: float
    """Seconds from the start, to the millisecond."""
    picture: Picture


@contextmanager
def open_video(path: Path, threads: int = 1) -> Iterator["Video"]:
    """Raises `PhotoError` with the reason."""
    with ExitStack() as stack:
        try:
            file, status = stack.enter_context(open_regular(path))
            if not status.st_size:
                raise PhotoError("empty file")
            container = av.open(
                file,
                "r",
                container_options=_ONLY_CONTAINERS,
                options={"skip_frame": "all"},  # or a frame is decoded just to learn its size
                buffer_size=2**18,
            )
        except av.FFmpegError as error:
            raise PhotoError("damaged, or not a video in a format that facefold reads") from error
        except OSError as error:
            raise PhotoError(reason_for(error)) from error
        yield Video(stack.enter_context(container), threads)


def frame_at(path: Path, time: float, duration: float | None = None) -> Picture:
    """One frame. `duration` is what reading all of the video gave, if that is known."""
    for margin in (0, _JUMP, time):
        with open_video(path) as video:
            # If the header is wrong about the length, the clock jumps, and only counting will do.
            if margin < time and abs(video.duration - (duration or video.duration)) < _STEP:
                video.seek(time - margin)
            if picture := video.frame(time):
                return picture
    raise PhotoError(f"damaged or incomplete video (no frame at {time:g} s)")


class Video:
    def __init__(self, container: InputContainer, threads: int) -> None:
        moving = [
            s for s in container.streams.video if Disposition.attached_pic not in s.disposition
        ]
        if not moving:
            raise PhotoError("a video file with no picture in it")
        stream = container.streams.best("video")
        self._stream = stream if isinstance(stream, VideoStream) and stream in moving else moving[0]
        self._container, self._codec = container, self._stream.codec_context
        if self._codec is None:
            raise PhotoError("a video in a codec that facefold does not read")
        for other in container.streams:
            if other.index != self._stream.index:
                other.discard = Discard.all
        check_size(self._codec.width, self._codec.height)
        self._codec.options = {}
        self._codec.thread_count, self._codec.thread_type = threads, "AUTO"
        self._tick = float(self._stream.time_base)
        self._interval = 1 / float(self._stream.guessed_rate or self._stream.average_rate or 25)
        self._may_jump = container.format.name in ("mpegts", "mpeg")
        self.duration = (container.duration or 0) / av.time_base
        """Seconds: as the header says, and once all is read, as it turned out."""
        if not self._may_jump:
            _check_length(self.duration)
        self.date = date_of(container.metadata)
        self.damaged = False
        """Whether, of what was read, a part could not be decoded or the end is missing."""

    def samples(self) -> Iterator[Sample]:
        """Upright frames in order, about a second apart. Raises `PhotoError` if there is none."""
        large = self._codec.width * self._codec.height > _LARGE
        gap = _LONGEST_GAP_WHEN_LARGE if large else _LONGEST_GAP
        # The two fields of an interlaced key frame may come as two packets.
        key_packets = 1 if self._codec.field_order in _PROGRESSIVE else 2
        self._codec.skip_frame = "NONREF"  # No other frame needs these, and any frame will do.
        held: deque[_Packet] = deque()
        last, awaited = -_JUMP, 0
        for time, packet in self._packets():
            if packet.is_keyframe and not awaited:
                held.clear()
                self._codec.flush_buffers()
                awaited = key_packets if time - last >= _SOONEST_KEY else 0
            held.append(packet)
            sample = None
            if awaited:
                awaited -= 1
                sample = None if awaited else self._key_frame(held)
            elif time - last > gap or len(held) > _MOST_HELD:
                sample = self._decoded_up_to(last + _STEP, held)
            if sample:
                last = sample.time
                yield sample
        rest: deque[_Packet | None] = deque([*held, None])
        while self.duration - last > (gap if large else _STEP) or last == -_JUMP:
            if not (sample := self._decoded_up_to(last + _STEP, rest)):
                break
            last = sample.time
            yield sample
        if last == -_JUMP:
            raise PhotoError("damaged or incomplete video (no frame of it can be decoded)")

    def seek(self, time: float) -> None:
        """To a key frame before that time. A container with no index may land after it."""
        with suppress(av.FFmpegError):
            ticks = (self._stream.start_time or 0) + int(time / self._tick)
            self._container.seek(ticks, stream=self._stream)

    def frame(self, time: float) -> Picture | None:
        """The first frame from that time on, or else the last. None if reading began too late."""
        held: deque[_Packet | None] = deque()
        for at, packet in self._packets():
            is_first = not held and at < _STEP
            if packet.is_keyframe and (is_first or at <= time + self._interval / 2):
                held = deque([packet])
            elif held:
                held.append(packet)
            if at > time + _STEP:
                break
        found = None
        for waiting in (*held, None) if held else ():
            for found in self._decode(waiting):
                if self._time_of(found) > time - self._interval / 2:
                    return self._sample(found).picture
        return None if found is None else self._sample(found).picture

    def _packets(self) -> Iterator[tuple[float, _Packet]]:
        """Each with its time, which is also written into it, to come out with its frame."""
        origin, before = self._stream.start_time or 0, None
        end = 0.0
        try:
            for packet in self._container.demux(self._stream):
                if not packet.size:
                    continue
                expected = origin if before is None else before + round(self._interval / self._tick)
                stamps = (packet.pts, packet.dts, expected)
                stamp = next(each for each in stamps if each is not None)
                # A camcorder's clock starts again with each scene.
                jumped = before is not None and not -1 < (stamp - before) * self._tick < _JUMP
                if jumped and self._may_jump:
                    origin += stamp - expected
                packet.pts, before = stamp - origin, stamp
                time = (stamp - origin) * self._tick
                _check_length(time)
                end = max(end, time + self._interval)
                if self.date is None and packet.is_keyframe and time < _STEP:
                    self.date = date_of({}, bytes(packet))
                yield time, packet
        except av.FFmpegError:
            self.damaged = True
        # The sound may outlast the picture by a little. Without an index, the length was a guess.
        self.damaged |= not self._may_jump and end < 0.9 * self.duration - _STEP / 2
        self.duration = end

    def _key_frame(self, held: Iterable[_Packet]) -> Sample | None:
        """Decoders hold frames back, so this drains it. The packets stay, to begin again with."""
        frames = [frame for packet in (*held, None) for frame in self._decode(packet)]
        self._codec.flush_buffers()
        return self._sample(frames[0]) if frames else None

    def _decoded_up_to(
        self, time: float, held: deque[_Packet] | deque[_Packet | None]
    ) -> Sample | None:
        while held:
            for frame in self._decode(held.popleft()):
                if self._time_of(frame) >= time:
                    return self._sample(frame)
        return None

    def _decode(self, packet: _Packet | None) -> list[VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []

    def _time_of(self, frame: VideoFrame) -> float:
        return (frame.pts or 0) * self._tick

    def _sample(self, frame: VideoFrame) -> Sample:
        check_size(frame.width, frame.height)
        decoder = FrameDecoder(frame, float(self._stream.sample_aspect_ratio or 1), self.date)
        return Sample(round(max(self._time_of(frame), 0.0), 3), Picture(decoder))


def _check_length(seconds: float) -> None:
    if seconds > MAX_VIDEO_HOURS * 3600:
        raise PhotoError(f"over the limit of {MAX_VIDEO_HOURS} hours")
