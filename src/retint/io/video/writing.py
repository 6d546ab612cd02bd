"""Writing a video whole or not at all, going on from where an earlier run stopped."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.filter import Graph

from retint.core.cache import digest
from retint.core.errors import FileError
from retint.core.files import Destination, whole_file
from retint.core.progress import notice
from retint.core.stopping import check_stop
from retint.core.wording import option
from retint.io.video import matroska, quicktime
from retint.io.video.codecs import CONTAINERS, JOB
from retint.io.video.encoding import Encoding
from retint.io.video.ffmpeg import TEXT_OPTIONS
from retint.io.video.frames import PaintedFrame, planes_of
from retint.io.video.journal import Entry, journal_for
from retint.io.video.opening import opened
from retint.io.video.stream_info import FieldOrder
from retint.io.video.tracks import Tracks


def write_video(
    destination: Destination,
    encoding: Encoding,
    render: Callable[[Sequence[int]], Generator[PaintedFrame]],
    *,
    source: Path | None,
    tags: Mapping[str, str],
    strip: bool,
    resume: bool,
) -> int:
    """Returns the number of frames. `source` has the other tracks, and `tags` hold the job's stamp.

    `render` gets the times of the frames that an earlier run reached, and goes on with the last of them.
    """
    path = destination.path
    for caveat in encoding.caveats:
        notice(f"{path}: {caveat}")
    key = digest(tags[JOB], av.library_versions)
    container = CONTAINERS[path.suffix.lower()]
    header = quicktime if container in ("mp4", "mov") else matroska
    with ExitStack() as stack:
        original = stack.enter_context(opened(source)) if source else None
        partial = stack.enter_context(whole_file(destination))
        journal = stack.enter_context(journal_for(destination, key, resume=resume))
        output = _create(partial, container, encoding)
        try:
            encoder = _Encoder(output, encoding)
            tracks = Tracks(source, original, output, encoder.stream, strip=strip) if source and original else None
            output.metadata.update(tags)
            header.reserve_room(encoder.stream, encoding.stream_info)
            output.start_encoding()
            count = 0

            def mux(entry: Entry) -> None:
                nonlocal count
                check_stop()
                if tracks:
                    tracks.write_until(entry.decoding_time * encoding.stream_info.time_base)
                output.mux(encoder.packet(entry))
                count += 1

            for entry in journal.replay():
                mux(entry)
            for entry in encoder.encode(stack.enter_context(closing(render(journal.times)))):
                journal.add(entry)
                mux(entry)
            if tracks:
                tracks.write_until(float("inf"))
            output.close()
        except av.FFmpegError as error:
            if isinstance(error, OSError | MemoryError):
                raise
            raise FileError(
                f"{path}: cannot be written ({error.strerror}). Try .mkv, or another {option('codec')}."
            ) from error
        finally:
            with suppress(av.FFmpegError):
                output.close()
        header.complete_header(partial, encoding.stream_info)
    return count


def _create(path: Path, container: str, encoding: Encoding) -> OutputContainer:
    options = {"avoid_negative_ts": "disabled"}  # or sound that starts early would move every frame
    if container in ("mp4", "mov"):
        options["movflags"] = "+faststart+use_metadata_tags+write_colr"
        options["movie_timescale"] = str(encoding.stream_info.time_base.denominator)  # for an exact start
    output: OutputContainer = av.open(str(path.absolute()), "w", container, container_options=options, **TEXT_OPTIONS)
    return output


class _Encoder:
    def __init__(self, output: OutputContainer, encoding: Encoding) -> None:
        self.stream = encoding.add_stream(output)
        self._info, self._layout = encoding.stream_info, encoding.layout
        self._graph: Graph | None = None
        self._durations: dict[int, int] = {}
        self._last_decoded: int | None = None

    def encode(self, frames: Iterator[PaintedFrame]) -> Iterator[Entry]:
        count = 0
        for frame in frames:
            self._durations[frame.time], count = frame.duration, count + 1
            yield from map(self._entry, self.stream.encode(self._tagged(frame)))
        for packet in self.stream.encode(None):
            if count <= 2:  # too few to reorder, and x265 then gives arbitrary decoding times
                packet.dts = packet.pts
            yield self._entry(packet)

    def packet(self, entry: Entry) -> "av.Packet[Any]":
        packet = av.Packet(entry.data)
        packet.stream, packet.time_base = self.stream, self._info.time_base
        packet.pts, packet.duration, packet.is_keyframe = entry.time, entry.duration, entry.is_key
        # At a variable rate, a resumed encoder may count from before where the last one stopped.
        earliest = entry.decoding_time if self._last_decoded is None else self._last_decoded + 1
        packet.dts = self._last_decoded = max(entry.decoding_time, earliest)
        return packet

    def _entry(self, packet: "av.Packet[Any]") -> Entry:
        time = packet.pts or 0
        decoding_time = time if packet.dts is None else packet.dts
        return Entry(time, decoding_time, self._durations.pop(time), packet.is_keyframe, bytes(packet))

    def _tagged(self, painted_frame: PaintedFrame) -> av.VideoFrame:
        stream_info, layout, context = self._info, self._layout, self.stream.codec_context
        frame = av.VideoFrame(stream_info.width, stream_info.height, layout.name)
        for plane, painted in zip(planes_of(frame, layout.dtype), painted_frame.planes, strict=True):
            plane[:] = painted
        frame.pts, frame.time_base = painted_frame.time, stream_info.time_base
        frame.colorspace, frame.color_range = context.colorspace, context.color_range
        frame.color_primaries, frame.color_trc = context.color_primaries, context.color_trc
        self._graph = self._graph or self._marking_graph()
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _marking_graph(self) -> Graph:
        """Encoders read the field order and pixel aspect from each frame, where only filters can set them."""
        stream_info, context, graph = self._info, self.stream.codec_context, Graph()
        order = stream_info.field_order
        fields = "prog" if order == FieldOrder.PROGRESSIVE else "tff" if order.is_top_first else "bff"
        aspect = stream_info.pixel_aspect or 0
        graph.link_nodes(
            graph.add(
                "buffer",
                video_size=f"{stream_info.width}x{stream_info.height}",
                pix_fmt=self._layout.name,
                time_base=str(stream_info.time_base),
                colorspace=str(context.colorspace),
                range=str(context.color_range),
            ),
            graph.add("setfield", fields),
            graph.add("setsar", sar=str(aspect), max="65535"),
            graph.add("buffersink"),
        ).configure()
        return graph
