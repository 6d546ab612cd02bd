"""The containers and codecs that Retint writes, and which of them suit a result."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from retint.core.errors import UsageError
from retint.io.video.sequence import Sequence

JOB, ESTIMATED = "retint_job", "retint_colors_estimated"
"""A result's tags."""
MAX_RATE = 1000
CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}


@dataclass(frozen=True)
class Codec:
    name: str
    encoder: str
    suffixes: tuple[str, ...]
    """Of the containers that hold it. The first is for inputs in any other."""
    depths: tuple[int, ...]


CODECS = {
    codec.name: codec
    for codec in (
        Codec("h264", "libx264", (".mov", ".mp4", ".m4v", ".mkv"), (8, 10)),
        Codec("hevc", "libx265", (".mov", ".mp4", ".m4v", ".mkv"), (8, 10, 12)),
        Codec("prores", "prores_aw", (".mov", ".mkv"), (10,)),
        Codec("ffv1", "ffv1", (".mkv",), (8, 10, 12, 16)),
        Codec("vp9", "libvpx-vp9", (".webm", ".mp4", ".mkv"), (8,)),
    )
}


@dataclass(frozen=True)
class VideoOptions:
    """The choices in writing a video."""

    codec: str | None = None
    sequence: Sequence | None = None
    """The frames that the job's one input stands for, and their rate."""
    rate: Fraction = Fraction(24)

    def __post_init__(self) -> None:
        if self.codec not in (None, *CODECS):
            raise UsageError(f"codec must be one of {', '.join(CODECS)}, not {self.codec!r}.")


def frame_rate(fps: float | str | Fraction) -> Fraction:
    """From 25, "30000/1001", or 29.97, which means the same as that."""
    try:
        rate = Fraction(fps).limit_denominator(1001)
    except (ValueError, TypeError, ArithmeticError):
        rate = Fraction(0)
    if not 0 < rate <= MAX_RATE:
        raise UsageError(f"fps must be a rate up to {MAX_RATE}, such as 18, 24 or 30000/1001, not {fps!r}.")
    ntsc = Fraction(round(rate) * 1000, 1001)
    return ntsc if rate.denominator > 1 and abs(rate - ntsc) < 0.005 else rate


def check_container(path: Path, codec: str | None) -> None:
    suffixes = CODECS[codec].suffixes if codec else tuple(CONTAINERS)
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: {codec or 'video'} is written as {', '.join(suffixes)}. Use such an ending.")
