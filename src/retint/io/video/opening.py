"""Opening a video file and reading its header, with one clear error for each way in which that fails."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition
from av.video.stream import VideoStream

from retint.core.errors import FileError
from retint.io.raster import UnsupportedError
from retint.io.video.planes import BT709, LUMA_WEIGHTS, SUBSAMPLINGS, UNSPECIFIED, Layout, usual_matrix
from retint.io.video.stream_info import BOTTOM_FIELD_FIRST, PROGRESSIVE, TOP_FIELD_FIRST, StreamInfo

DAMAGED = "cut short or damaged. Restore it from a copy, or save what is left with 'ffmpeg -i IN -c copy OUT'."
# A playlist under a video's name would otherwise make FFmpeg open other files, or addresses.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,mxf,ogg,dv,flv",
    "protocol_whitelist": "file",
}
_HDR = {16: "PQ, as in HDR10 and Dolby Vision", 18: "HLG"}
_SDR_TRANSFERS = (1, 4, 5, 6, 7, 11, 12, 13, 14, 15)
_UNSTATED = (0, UNSPECIFIED, 3)
_LOSSLESS_SETTINGS = re.compile(rb"rc=cqp mbtree=0 qp=0\b|x265 \(build[ -~]* lossless ")


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """What goes wrong inside the block is blamed on this file."""
    try:
        with av.open(str(path.absolute()), container_options=_OPTIONS, metadata_errors="surrogateescape") as container:
            yield container
    except UnsupportedError as error:
        raise FileError(f"{path}: {error}") from error
    except (FileNotFoundError, PermissionError) as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error
    except av.FFmpegError as error:
        raise FileError(f"{path}: not a video that Retint reads, or {DAMAGED}") from error


def main_stream(container: InputContainer) -> VideoStream:
    streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not streams:
        raise UnsupportedError("has no pictures, only sound or text. Check the name.")
    if len(streams) > 1:
        raise UnsupportedError(f"has {len(streams)} video tracks. Save each as a file of its own.")
    if streams[0].codec_context is None:
        raise UnsupportedError("has a codec that Retint cannot decode. Convert it to ProRes or FFV1.")
    return streams[0]


def read_stream_info(container: InputContainer) -> tuple[StreamInfo, av.VideoFrame]:
    """With the first frame, because only frames tell their rotation and true colour tags."""
    stream, settings = main_stream(container), b""
    context = stream.codec_context
    for packet in container.demux(stream):
        settings = settings or (context.extradata or b"") + bytes(packet)[:4096]
        if frames := packet.decode():
            break
    else:
        raise UnsupportedError(DAMAGED)
    frame, codec = frames[0], context.codec
    _check_colors(frame, stream)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    stream_info = StreamInfo(
        width=frame.width,
        height=frame.height,
        layout=_layout(frame),
        rate=_rate(stream, frame),
        time_base=stream.time_base or Fraction(1, 90_000),
        codec=codec.canonical_name,
        lossless=(codec.lossless and (not codec.lossy or codec.intra_only))
        or bool(_LOSSLESS_SETTINGS.search(settings)),
        tag=context.codec_tag if codec.name == "prores" else "",
        primaries=BT709 if frame.color_primaries in _UNSTATED else frame.color_primaries,
        transfer=BT709 if frame.color_trc in _UNSTATED else frame.color_trc,
        pixel_aspect=stream.sample_aspect_ratio,
        field_order=_field_order(frame, context.field_order),
        display_matrix=None if matrix is None else struct.unpack("=9i", bytes(matrix)),
    )
    return stream_info, frame


def _field_order(frame: av.VideoFrame, stated: int) -> int:
    """The frame's own, if it has one: for H.264, FFmpeg states "top first" for either order."""
    if not frame.interlaced_frame:
        return stated if stated in (*TOP_FIELD_FIRST, *BOTTOM_FIELD_FIRST) else PROGRESSIVE
    graph = Graph()  # only a filter can see the frame's flag
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base)
    selection = graph.add("select", "eq(interlace_type,TOPFIRST)")
    graph.link_nodes(source, selection, graph.add("buffersink")).configure()
    graph.vpush(frame)
    orders = BOTTOM_FIELD_FIRST
    with suppress(av.BlockingIOError):
        graph.vpull()
        orders = TOP_FIELD_FIRST
    return stated if stated in orders else orders[0]


def _rate(stream: VideoStream, frame: av.VideoFrame) -> Fraction:
    """The nominal rate, unless the mean shows that to be only a guess. For DV, both are just its clock's."""
    nominal, mean = stream.guessed_rate, stream.average_rate
    rate = nominal if nominal and (not mean or abs(nominal / mean - 1) < 0.01) else mean
    if rate and rate <= 1000:
        return rate
    return 1 / (frame.duration * stream.time_base) if frame.duration and stream.time_base else Fraction(25)


def _check_colors(frame: av.VideoFrame, stream: VideoStream) -> None:
    transfer = stream.codec_context.color_trc if frame.color_trc in _UNSTATED else frame.color_trc
    is_dolby = "DOVI_METADATA" in frame.side_data
    if hdr := _HDR.get(transfer, "Dolby Vision" * is_dolby):
        raise UnsupportedError(f"is HDR ({hdr}), which Retint would misread. Convert it to SDR first.")
    if transfer not in (*_UNSTATED, *_SDR_TRANSFERS):
        raise UnsupportedError("has a linear, log or cinema tone curve. Convert it to BT.709 first.")
    if frame.colorspace not in (*_UNSTATED, *LUMA_WEIGHTS) or frame.format.name.startswith(("xyz", "bayer")):
        raise UnsupportedError("is neither RGB nor ordinary YCbCr. Convert it to BT.709 first.")
    if stream.codec_context.name in ("vp8", "vp9") and _tag(stream.metadata, "alpha_mode") == "1":
        raise UnsupportedError("has WebM transparency, which would be lost. Convert it to FFV1 first.")


def _layout(frame: av.VideoFrame) -> Layout:
    """The frame's own planes, or else planes that hold all of it."""
    stored = frame.format
    depth = max(component.bits for component in stored.components)
    bits = next((bits for bits in (8, 10, 12) if depth <= bits), 16)
    alpha = len(stored.components) in (2, 4)
    if stored.is_rgb or stored.has_palette or len(stored.components) == 2:
        return Layout("gbr", bits, alpha=alpha)
    if len(stored.components) == 1:
        return Layout("gray", bits, full_range=frame.color_range != 1)
    shared = 16 // stored.chroma_height(16), 16 // stored.chroma_width(16)
    return Layout(
        "yuv",
        bits,
        next(name for name, samples in SUBSAMPLINGS.items() if samples == shared),
        alpha,
        frame.colorspace if frame.colorspace in LUMA_WEIGHTS else usual_matrix(frame.width, frame.height),
        frame.color_range == 2,
    )


def read_tag(path: Path, name: str) -> str | None:
    with opened(path) as container:
        return _tag(container.metadata, name)


def _tag(tags: dict[str, str], name: str) -> str | None:
    """Matroska writes names in capitals."""
    return tags.get(name) or tags.get(name.upper())
