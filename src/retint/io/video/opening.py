"""Opening a video file and reading its header, with one clear error for each way in which that fails."""

import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.filter import Graph
from av.sidedata.sidedata import Type as SideDataType
from av.stream import Disposition
from av.video.stream import VideoStream

from retint.core.errors import FileError
from retint.io.raster import UnsupportedError
from retint.io.video import matroska, quicktime
from retint.io.video.codecs import MAX_RATE
from retint.io.video.damage import DAMAGED, refusing_lost_data
from retint.io.video.ffmpeg import TEXT_OPTIONS, captured_log, fraction
from retint.io.video.planes import BT709, LUMA_WEIGHTS, SITINGS, SUBSAMPLINGS, UNSPECIFIED, Layout, usual_matrix
from retint.io.video.stream_info import Aperture, FieldOrder, StreamInfo

# A playlist under a video's name would otherwise make FFmpeg open other files, or addresses.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,mxf,ogg,dv,flv",
    "protocol_whitelist": "file",
}
_HDR = {16: "PQ, as in HDR10 and Dolby Vision", 18: "HLG"}
_SDR_TRANSFERS = (1, 4, 5, 6, 7, 11, 12, 13, 14, 15)
_UNSTATED = (0, UNSPECIFIED, 3)
_RATE_TOLERANCE = 0.01
_USUAL_RATE, _USUAL_TIME_BASE = Fraction(25), Fraction(1, 90_000)
_SETTINGS_BYTES = 4096
"""x264 and x265 write their settings at the start of the first packet."""
_LOSSLESS_SETTINGS = re.compile(rb"rc=cqp mbtree=0 qp=0\b|x265 \(build[ -~]* lossless ")


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """What goes wrong inside the block is blamed on this file."""
    try:
        with ExitStack() as stack:
            with refusing_lost_data():  # opening reads ahead
                container = stack.enter_context(
                    av.open(str(path.absolute()), container_options=_OPTIONS, **TEXT_OPTIONS)
                )
            yield container
    except UnsupportedError as error:
        raise FileError(f"{path}: {error}") from error
    except (FileNotFoundError, PermissionError) as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error
    except (av.MemoryError, av.BlockingIOError) as error:  # the second if no thread can be started
        raise MemoryError from error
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
    with refusing_lost_data():
        for packet in container.demux(stream):
            settings = settings or (context.extradata or b"") + bytes(packet)[:_SETTINGS_BYTES]
            if frames := packet.decode():
                break
        else:
            raise UnsupportedError(DAMAGED)
    frame, codec = frames[0], context.codec
    _check_colors(frame, stream)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    siting, is_top_first = _siting_and_first_field(frame)
    field_order = _field_order(frame, context.field_order, is_top_first)
    stream_info = StreamInfo(
        width=frame.width,
        height=frame.height,
        layout=replace(_layout(frame, siting), interlaced=field_order != FieldOrder.PROGRESSIVE),
        rate=_rate(stream, frame),
        time_base=fraction(stream.time_base) or _USUAL_TIME_BASE,
        codec=codec.canonical_name,
        lossless=(codec.lossless and (not codec.lossy or codec.intra_only))
        or bool(_LOSSLESS_SETTINGS.search(settings)),
        tag=context.codec_tag if codec.name == "prores" else "",
        primaries=BT709 if frame.color_primaries in _UNSTATED else frame.color_primaries,
        transfer=BT709 if frame.color_trc in _UNSTATED else frame.color_trc,
        pixel_aspect=fraction(stream.sample_aspect_ratio),
        field_order=field_order,
        aperture=_aperture(container, frame),
        display_matrix=None if matrix is None else struct.unpack("=9i", bytes(matrix)),
    )
    return stream_info, frame


def _siting_and_first_field(frame: av.VideoFrame) -> tuple[str, bool]:
    """PyAV 18 shows neither the chroma siting nor whether the top field is first, but FFmpeg's showinfo does."""
    graph = Graph()
    with captured_log(av.logging.INFO) as lines:
        source = graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=_USUAL_TIME_BASE
        )
        graph.link_nodes(source, graph.add("showinfo", checksum="0"), graph.add("buffersink")).configure()
        graph.vpush(frame)
        graph.vpull()
    shown = dict(re.findall(r" (cl|i):(\w+)", "".join(text for _, _, text in lines)))
    return shown["cl"] if shown["cl"] in SITINGS else "unspecified", shown["i"] == "T"


def _field_order(frame: av.VideoFrame, stated: int, is_top_first: bool) -> FieldOrder:
    """The frame's own, if it has one: for H.264, FFmpeg states "top first" for either order."""
    order = FieldOrder(stated or FieldOrder.PROGRESSIVE)
    if frame.interlaced_frame and (order == FieldOrder.PROGRESSIVE or order.is_top_first != is_top_first):
        return FieldOrder.TT if is_top_first else FieldOrder.BB
    return order


def _aperture(container: InputContainer, frame: av.VideoFrame) -> Aperture | None:
    readers = {"mov": quicktime.read_aperture, "matroska": matroska.read_aperture}
    if not (read := readers.get(container.format.name.partition(",")[0])):
        return None
    with (path := Path(container.name)).open("rb") as file:
        return read(file, path.stat().st_size, frame.width, frame.height)


def _rate(stream: VideoStream, frame: av.VideoFrame) -> Fraction:
    """The nominal rate, unless the mean shows that to be only a guess. For DV, both are just its clock's."""
    nominal, mean, time_base = map(fraction, (stream.guessed_rate, stream.average_rate, stream.time_base))
    rate = nominal if nominal and (not mean or abs(nominal / mean - 1) < _RATE_TOLERANCE) else mean
    if rate and rate <= MAX_RATE:
        return rate
    return 1 / (frame.duration * time_base) if frame.duration and time_base else _USUAL_RATE


def _check_colors(frame: av.VideoFrame, stream: VideoStream) -> None:
    transfer = stream.codec_context.color_trc if frame.color_trc in _UNSTATED else frame.color_trc
    is_dolby = SideDataType.DOVI_METADATA in frame.side_data
    if hdr := _HDR.get(transfer, "Dolby Vision" * is_dolby):
        raise UnsupportedError(f"is HDR ({hdr}), which Retint would misread. Convert it to SDR first.")
    if transfer not in (*_UNSTATED, *_SDR_TRANSFERS):
        raise UnsupportedError("has a linear, log or cinema tone curve. Convert it to BT.709 first.")
    if frame.colorspace not in (*_UNSTATED, *LUMA_WEIGHTS) or frame.format.name.startswith(("xyz", "bayer")):
        raise UnsupportedError("is neither RGB nor ordinary YCbCr. Convert it to BT.709 first.")
    if stream.codec_context.name in ("vp8", "vp9") and _tag(stream.metadata, "alpha_mode") == "1":
        raise UnsupportedError("has WebM transparency, which would be lost. Convert it to FFV1 first.")


def _layout(frame: av.VideoFrame, siting: str) -> Layout:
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
        siting,
    )


def read_tag(path: Path, name: str) -> str | None:
    with opened(path) as container:
        return _tag(container.metadata, name)


def _tag(tags: dict[str, str], name: str) -> str | None:
    """Matroska writes names in capitals."""
    return tags.get(name) or tags.get(name.upper())
