"""Choosing how a result is encoded, and setting the encoder up."""

from dataclasses import dataclass, replace
from typing import Self

from av.container import OutputContainer
from av.video.stream import VideoStream

from retint.core.threads import thread_count
from retint.core.wording import option
from retint.io.video.codecs import CODECS, CONTAINERS, Codec
from retint.io.video.planes import SUBSAMPLINGS, Layout, usual_matrix
from retint.io.video.stream_info import FieldOrder, StreamInfo

_PRORES_PROFILES = ("apco", "apcs", "apcn", "apch", "ap4h", "ap4x")
_EDITING_CODECS = ("prores", "dnxhd", "cfhd", "dvvideo")
_USUAL_QUALITY = 84
"""x264's CRF 17, at which a loss is hard to see."""
_WORST_CRF, _CRF_EXPONENT = 51, 0.6
_VP9_CRF_SCALE = 1.2
"""Its scale runs to 63."""
# A resumed job starts at the last key frame, so they must be close and need no frame before them.
_GOP, _LARGE_FRAME_GOP, _LARGE_FRAME_PIXELS = 48, 12, 3_000_000
_SMALLEST_SLICED_FFV1 = 16
_PACKED = {"gbrp": "bgr0", "gbrap": "bgra"}
"""FFV1 takes 8-bit RGB only in these forms."""


def natural_codec(stream_info: StreamInfo) -> Codec:
    """The input's own if Retint writes it, or else one that serves the same purpose."""
    if stream_info.lossless and stream_info.layout.family == "gbr":
        return CODECS["ffv1"]
    if stream_info.codec in CODECS and stream_info.layout.bits <= max(CODECS[stream_info.codec].depths):
        return CODECS[stream_info.codec]
    if stream_info.codec in _EDITING_CODECS:
        return CODECS["prores"]
    if stream_info.lossless or stream_info.layout.alpha or stream_info.layout.bits > 12:
        return CODECS["ffv1"]
    return _common_codec(stream_info)


def _common_codec(stream_info: StreamInfo) -> Codec:
    return CODECS["h264" if stream_info.layout.bits <= 10 else "hevc"]


def usual_suffix(stream_info: StreamInfo, suffix: str, codec: str | None, subtitles: frozenset[str]) -> str:
    """The input's own if that container is written and holds the codec, or else one that takes its tracks."""
    if suffix.lower() == ".webm" and codec is None and stream_info.layout.bits == 8:
        return suffix
    suffixes = (CODECS[codec] if codec else natural_codec(stream_info)).suffixes
    if suffix.lower() in suffixes:
        return suffix
    return ".mkv" if subtitles - {"mov_text"} else suffixes[0]


@dataclass(frozen=True)
class Encoding:
    stream_info: StreamInfo
    """The input's."""
    codec: Codec
    layout: Layout
    quality: int
    """100 is lossless, but for ProRes."""

    @classmethod
    def choose(cls, stream_info: StreamInfo, suffix: str, codec: str | None, quality: int | None) -> Self:
        chosen = CODECS[codec] if codec else natural_codec(stream_info)
        if suffix.lower() not in chosen.suffixes:
            chosen = CODECS["vp9"] if suffix.lower() == ".webm" else _common_codec(stream_info)
        usual = 100 if stream_info.lossless and chosen.name == stream_info.codec else _USUAL_QUALITY
        quality = 100 if chosen.name == "ffv1" else quality or usual
        layout = _layout(stream_info, chosen, keeps_all=quality == 100)
        if not _states_siting(layout, chosen, suffix) and (quality < 100 or chosen.name == "prores"):
            layout = replace(layout, siting="left")  # as players will assume
        return cls(stream_info, chosen, layout, quality)

    @property
    def caveats(self) -> list[str]:
        before, after, name = self.stream_info.layout, self.layout, self.codec.name
        remarks = {
            f"{name} is lossy, and the input is not. A .mkv in ffv1 loses nothing.": (
                self.stream_info.lossless and (self.quality < 100 or name == "prores")
            ),
            f"reduced to {after.bits} bits. {option('codec', 'ffv1')} keeps the depth.": after.bits < before.bits,
            f"{name} has no transparency, so that is left out. {option('codec', 'ffv1')} keeps it.": (
                before.alpha and not after.alpha
            ),
            f"{name} holds an odd size only as 4:4:4, which some players lack.": (
                name in ("h264", "hevc") and _is_odd(self.stream_info, before.subsampling)
            ),
        }
        return [text for text, applies in remarks.items() if applies]

    def add_stream(self, container: OutputContainer) -> VideoStream:
        stream_info, layout = self.stream_info, self.layout
        # The quicker ProRes encoder refuses an odd width, and garbles fields of unequal height.
        is_uneven = stream_info.width % 2 or (layout.interlaced and stream_info.height % 2)
        encoder = "prores_ks" if self.codec.name == "prores" and is_uneven else self.codec.encoder
        siting = {} if layout.subsampling == "444" else {"chroma_sample_location": layout.siting}
        stream = container.add_stream(
            encoder, stream_info.rate, self._options() | siting, time_base=stream_info.time_base
        )
        assert isinstance(stream, VideoStream)
        context = stream.codec_context
        context.width, context.height = stream_info.width, stream_info.height
        context.pix_fmt = _PACKED.get(layout.name, layout.name)
        context.colorspace, context.color_range = layout.matrix, 1 + layout.full_range
        context.color_primaries, context.color_trc = stream_info.primaries, stream_info.transfer
        context.field_order = stream_info.field_order
        context.thread_type, context.thread_count = "AUTO", thread_count()
        is_large = stream_info.width * stream_info.height >= _LARGE_FRAME_PIXELS
        context.gop_size = 1 if self.codec.name == "ffv1" else _LARGE_FRAME_GOP if is_large else _GOP
        if stream_info.pixel_aspect:
            context.sample_aspect_ratio = stream_info.pixel_aspect
        stream.set_display_matrix(stream_info.display_matrix)
        if self.codec.name == "hevc" and container.format.name != "matroska":
            context.codec_tag = "hvc1"  # Apple's players take no other
        return stream

    def _options(self) -> dict[str, str]:
        lossless, rate_factor = self.quality == 100, _WORST_CRF * (1 - self.quality / 100) ** _CRF_EXPONENT
        fields = {} if self.stream_info.field_order == FieldOrder.PROGRESSIVE else {"flags": "+ildct"}
        match self.codec.name:
            case "h264":
                loss = {"qp": "0"} if lossless else {"crf": f"{rate_factor:.1f}"}
                return {"preset": "veryfast"} | loss | fields
            case "hevc":
                settings = f"log-level=none:open-gop=0:pools={thread_count()}:lossless={int(lossless)}"
                return {"preset": "veryfast", "crf": f"{rate_factor:.1f}", "x265-params": settings}
            case "vp9":
                speed = {"cpu-used": "4", "row-mt": "1", "lossless": str(int(lossless))}
                return {"crf": str(round(rate_factor * _VP9_CRF_SCALE))} | speed
            case "prores":
                fitting = _PRORES_PROFILES[4:] if self.layout.subsampling == "444" else _PRORES_PROFILES[3::-1]
                tag = self.stream_info.tag if self.stream_info.tag in fitting else fitting[0]
                return {"profile": str(_PRORES_PROFILES.index(tag))} | fields
        return (
            {"level": "3", "slicecrc": "1"}
            if min(self.stream_info.width, self.stream_info.height) >= _SMALLEST_SLICED_FFV1
            else {}
        )


def _layout(stream_info: StreamInfo, codec: Codec, *, keeps_all: bool) -> Layout:
    stored = stream_info.layout
    bits = next((bits for bits in codec.depths if bits >= stored.bits), codec.depths[-1])
    if stored.family == "gbr" and codec.name == "ffv1":
        return stored
    layout = replace(stored, family="yuv", bits=bits, alpha=stored.alpha and codec.name in ("ffv1", "prores"))
    if stored.family != "yuv":
        layout = replace(
            layout,
            subsampling="444" if keeps_all or (codec.name, stored.family) == ("prores", "gbr") else "420",
            siting="left",
            matrix=usual_matrix(stream_info.width, stream_info.height),
            full_range=stored.full_range and keeps_all,
        )
    subsampling = layout.subsampling if layout.subsampling in ("420", "422", "444") else "422"
    if codec.name == "prores":
        return replace(
            layout,
            subsampling="444" if layout.alpha or stream_info.width % 2 else max(subsampling, "422"),
            full_range=False,
        )
    is_refused = codec.name in ("h264", "hevc") and _is_odd(stream_info, subsampling)
    return replace(layout, subsampling="444" if is_refused else subsampling)


def _states_siting(layout: Layout, codec: Codec, suffix: str) -> bool:
    """Matroska does for any subsampling, and H.264 and HEVC for 4:2:0. ProRes has only one siting."""
    if CONTAINERS[suffix.lower()] in ("matroska", "webm"):
        return codec.name != "prores"
    return codec.name in ("h264", "hevc") and layout.subsampling == "420"


def _is_odd(stream_info: StreamInfo, subsampling: str) -> bool:
    down, across = SUBSAMPLINGS[subsampling]
    fields = 1 if stream_info.field_order == FieldOrder.PROGRESSIVE else down
    return bool(stream_info.height % (down * fields) or stream_info.width % across)
