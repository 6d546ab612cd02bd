"""Decoding a video from any frame on."""

import heapq
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, dropwhile
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from retint.core.errors import FileError
from retint.core.stopping import check_stop
from retint.core.threads import thread_count
from retint.io.picture import Picture
from retint.io.raster import UnsupportedError
from retint.io.video.damage import DAMAGED, avi_lacks_frames, is_incomplete, refusing_lost_data
from retint.io.video.encoding import usual_suffix
from retint.io.video.frames import VideoFrame
from retint.io.video.opening import main_stream, opened, read_stream_info
from retint.io.video.stream_info import StreamInfo

_SEEK_MARGIN_SECONDS = 3
_LOG_IN_SLICES = ("dvvideo",)
"""Decoders that report lost data only in the log of whichever thread met it."""


@dataclass(frozen=True)
class Video:
    """A `Film` in a video file."""

    path: Path
    stream_info: StreamInfo
    first: Picture
    seconds: float
    """0 if the file does not say."""
    length: int
    """In frames. It may be an estimate."""
    subtitles: frozenset[str]
    """Their codecs."""
    known_times: "array[int]" = field(default_factory=lambda: array("q"))
    """Of the first frames, if an earlier run has left them. Reading can start at any of these."""

    @classmethod
    def open(cls, path: Path) -> Self:
        if not path.is_file():
            raise FileError(f"{path}: no such file. Check the name.")
        with opened(path) as container:
            if is_incomplete(path, container.format.name):
                raise UnsupportedError(DAMAGED)
            stream_info, frame = read_stream_info(container)
            stream = main_stream(container)
            first = replace(_wrapped(frame, stream_info, path, 0).picture(), path=path)
            seconds = (container.duration or 0) / av.time_base
            subtitles = frozenset(each.codec_context.name for each in container.streams.subtitles if each.codec_context)
            return cls(path, stream_info, first, seconds, stream.frames or round(seconds * stream_info.rate), subtitles)

    def result_suffix(self, codec: str | None) -> str:
        return usual_suffix(self.stream_info, self.path.suffix, codec, self.subtitles)

    def frames(self, start: int) -> Iterator[VideoFrame]:
        if start == 0:
            return self._decode()
        time = self.known_times[start]
        # Containers without an index may land too late, or amid frames that do not decode.
        with suppress(FileError, StopIteration):
            earlier = time - int(_SEEK_MARGIN_SECONDS / self.stream_info.time_base)
            sought = dropwhile(lambda frame: frame.time < time, self._decode(earlier, whole_from=time))
            if (found := next(sought)).time == time:
                return chain([found], sought)
        return dropwhile(lambda frame: frame.time < time, self._decode())

    def samples(self, count: int) -> Iterator[VideoFrame]:
        first = next(self._decode())
        yield first
        for number in range(1, count):
            time = first.time + int(self.seconds * number / count / self.stream_info.time_base)
            with suppress(FileError, StopIteration):  # the reading in order reports any damage
                yield next(self._decode(time))

    def _decode(self, seek: int | None = None, whole_from: int | None = None) -> Iterator[VideoFrame]:
        with opened(self.path) as container:
            stream = main_stream(container)
            for other in container.streams:
                other.discard = Discard.default if other.index == stream.index else Discard.all
            # Decoding several frames at once would hide an error in the last ones.
            context = stream.codec_context
            context.thread_type, context.thread_count = "SLICE", 1 if context.name in _LOG_IN_SLICES else thread_count()
            if seek is not None:
                container.seek(seek, stream=stream)
            last = None
            for decoded, time in _timed(container, stream):
                check_stop()
                time = self._in_order(time, last)
                if decoded.is_corrupt and (whole_from is None or time >= whole_from):
                    raise UnsupportedError(f"at {self._clock(time)}, {DAMAGED}")
                if (decoded.width, decoded.height) != (self.stream_info.width, self.stream_info.height):
                    raise UnsupportedError(f"changes its size at {self._clock(time)}. Split it there.")
                yield (last := _wrapped(decoded, self.stream_info, self.path, time))
            if last and container.format.name == "mxf" and stream.duration:
                missing = (stream.start_time or 0) + stream.duration - last.time - last.duration
                if missing >= last.duration:
                    raise UnsupportedError(DAMAGED)

    def _in_order(self, time: int | None, last: VideoFrame | None) -> int:
        if last is None:
            return time or 0
        if time is None:
            return last.time + last.duration
        if time <= last.time:
            if (last.time - time) * self.stream_info.time_base > 1:
                raise UnsupportedError(f"its clock starts anew at {self._clock(last.time)}. Split it there.")
            return last.time + 1
        return time

    def _clock(self, time: int) -> str:
        return f"{float(time * self.stream_info.time_base):.1f} s"


def _timed(container: InputContainer, stream: VideoStream) -> Iterator[tuple[av.VideoFrame, int | None]]:
    """AVI only numbers its packets, so there the frames get those numbers in the order in which they show."""
    numbered = container.format.name == "avi"
    numbers: list[int] = []
    indexed = stream.index_entries[-1].timestamp + 1 if numbered and len(stream.index_entries) else 0
    packets, last = container.demux(stream), None
    while True:
        with refusing_lost_data():
            if (packet := next(packets, None)) is None:
                break
            if packet.is_corrupt:
                raise UnsupportedError(DAMAGED)
            frames = packet.decode()
        if numbered and packet.dts is not None:
            heapq.heappush(numbers, packet.dts)
            last = packet.dts + 1, (packet.pos or 0) + packet.size
        for frame in frames:
            yield frame, (heapq.heappop(numbers) if numbers else None) if numbered else frame.pts
    if last and avi_lacks_frames(
        Path(container.name), read=last[0], stated=stream.frames, indexed=indexed, end=last[1]
    ):
        raise UnsupportedError(DAMAGED)


def _wrapped(decoded: av.VideoFrame, stream_info: StreamInfo, path: Path, time: int) -> VideoFrame:
    duration = decoded.duration or max(1, round(1 / Fraction(stream_info.rate * stream_info.time_base)))
    if decoded.format.name.replace("yuvj", "yuv") != stream_info.layout.name:
        decoded = decoded.reformat(format=stream_info.layout.name, threads=1)
    return VideoFrame(decoded, stream_info, str(path), time, duration)
