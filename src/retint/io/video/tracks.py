"""Carrying a video's sound, subtitles, chapters and tags over to its result."""

import io
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Stream
from av.video.stream import VideoStream

from retint.core.errors import FileError
from retint.core.progress import notice
from retint.io.video.damage import DAMAGED
from retint.io.video.opening import main_stream

_SOUND_CODECS = {"mp4": "aac", "mov": "pcm_s24le", "matroska": "pcm_s24le", "webm": "libopus"}
_USUAL_SAMPLE_RATE, _BIT_RATE_PER_CHANNEL = 48_000, 128_000
_KINDS = {"subtitle": "subtitles", "attachment": "attachment", "video": "cover picture"}
# What was true of the input's container and its encoded pictures only.
_STALE_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration", "bps",
               "number_of_", "_statistics", "retint_job", "vendor_id")  # fmt: skip
_NEEDED_TAGS = ("timecode", "language", "filename", "mimetype", "retint_")


class Tracks:
    """Adds the other streams of `source` to `output`, and writes them in step with the pictures."""

    def __init__(
        self, name: Path, source: InputContainer, output: OutputContainer, video: VideoStream, *, strip: bool
    ) -> None:
        self._name, self._output, self._strip = name, output, strip
        self._copies: dict[int, Any] = {}
        self._recoded: set[int] = set()
        self._reworded: set[int] = set()
        self._written: dict[int, int] = {}
        pictures = main_stream(source)
        pictures.discard = Discard.all
        output.metadata.update(self._tags(source.metadata))
        if not strip:
            output.set_chapters(source.chapters())
        self._describe(video, pictures)
        for stream in source.streams:
            if timecode := self._tags(stream.metadata).get("timecode"):
                output.metadata["timecode"] = timecode
            if stream.index != pictures.index:
                self._add(source, stream)
        self._packets = self._read(source)
        self._next: av.Packet[Any] | None = None

    def write_until(self, seconds: Fraction | float) -> None:
        while (packet := next(self._packets, None) if self._next is None else self._next) is not None:
            self._next = packet
            if (packet.dts or 0) * packet.time_base > seconds:
                return
            self._output.mux(packet)
            self._next = None

    def _add(self, source: InputContainer, stream: Stream) -> None:
        container, codec = self._output.format.name, stream.codec_context.name if stream.codec_context else ""
        if stream.type == "data" and ("timecode" in stream.metadata or source.chapters()):
            return  # the muxer makes those tracks anew
        if stream.type == "video" and container == "matroska":  # a cover, whose one packet comes before all others
            name = stream.metadata.get("filename", f"cover.{codec.replace('mjpeg', 'jpg')}")
            cover = next(source.demux(stream))
            self._output.add_attachment(name, f"image/{codec.replace('mjpeg', 'jpeg')}", bytes(cover))
            return
        if stream.type in ("audio", "subtitle", "attachment") and _fits(stream, container):
            copy = self._output.add_stream_from_template(stream, opaque=True)
        elif isinstance(stream, AudioStream) and codec:
            copy = self._add_recoded(stream, _SOUND_CODECS[container])
            notice(f"{self._name}: {container} cannot hold its {codec} sound, which becomes {copy.codec_context.name}.")
        elif (codec, container) == ("mov_text", "matroska"):
            copy = self._output.add_mux_stream("subrip")
            self._reworded.add(stream.index)
            notice(f"{self._name}: matroska cannot hold its mov_text subtitles, which become plain SubRip.")
        else:
            kind = " ".join(filter(None, (codec, _KINDS.get(stream.type, f"{stream.type} track"))))
            way_out = "" if stream.type == "data" else " Try a .mkv."
            notice(f"{self._name}: track {stream.index} ({kind}) is left out.{way_out}")
            return
        self._describe(copy, stream)
        self._copies[stream.index] = copy

    def _add_recoded(self, stream: AudioStream, codec: str) -> AudioStream:
        sound = stream.codec_context
        rates = av.Codec(codec, "w").audio_rates or [sound.sample_rate]
        copy = self._output.add_stream(codec, sound.sample_rate if sound.sample_rate in rates else _USUAL_SAMPLE_RATE)
        assert isinstance(copy, AudioStream)
        is_unordered = "channels" in sound.layout.name
        copy.codec_context.layout = f"{sound.channels}c" if is_unordered or codec == "libopus" else sound.layout
        copy.codec_context.bit_rate = _BIT_RATE_PER_CHANNEL * sound.channels
        self._recoded.add(stream.index)
        return copy

    def _read(self, source: InputContainer) -> "Iterator[av.Packet[Any]]":
        streams = tuple(source.streams[index] for index in self._copies)
        try:
            for packet in source.demux(streams) if streams else ():
                index = packet.stream_index
                copy = self._copies[index]
                if index in self._recoded:
                    for frame in packet.decode():
                        yield from copy.encode(frame)
                elif index in self._reworded:
                    yield from _plain_text(packet, copy)
                elif packet.size:
                    packet.stream = copy
                    yield self._in_order(packet, index)
            for index in self._recoded:
                yield from self._copies[index].encode(None)
        except av.MemoryError:
            raise
        except av.FFmpegError as error:
            raise FileError(f"{self._name}: its sound is {DAMAGED}") from error

    def _in_order(self, packet: "av.Packet[Any]", index: int) -> "av.Packet[Any]":
        """Muxers refuse a packet that is not later than the one before, as captures now and then have."""
        last = self._written.get(index)
        if last is not None and self._copies[index].type == "audio" and (packet.dts is None or packet.dts <= last):
            packet.pts = packet.dts = last + 1
        self._written[index] = packet.dts or 0
        return packet

    def _describe(self, copy: Stream, stream: Stream) -> None:
        copy.metadata.update(self._tags(stream.metadata))
        copy.disposition = stream.disposition

    def _tags(self, tags: dict[str, str]) -> dict[str, str]:
        return {
            key.lower() if key.lower().startswith(_NEEDED_TAGS) else key: text
            for key, text in tags.items()
            if not key.lower().startswith(_STALE_TAGS) and (not self._strip or key.lower().startswith(_NEEDED_TAGS))
        }


def _plain_text(packet: "av.Packet[Any]", stream: Stream) -> "Iterator[av.Packet[Any]]":
    """An MP4 subtitle is its length, its text and then its styles. An empty one only fills a pause."""
    data = bytes(packet)
    if text := data[2 : 2 + int.from_bytes(data[:2])]:
        plain = av.Packet(text)
        plain.stream, plain.time_base = stream, packet.time_base
        plain.pts, plain.dts, plain.duration = packet.pts, packet.dts, packet.duration
        yield plain


def _fits(stream: Stream, container: str) -> bool:
    """Muxers refuse more than they declare, so one is asked to write a header."""
    try:
        with av.open(io.BytesIO(), "w", format=container) as trial:
            if stream.type == "attachment":
                return container == "matroska"
            trial.add_stream_from_template(stream, opaque=True)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True
