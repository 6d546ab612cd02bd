"""Finding lost data in a JPEG by parsing its Huffman codes (ITU-T T.81, annexes F and G).

libjpeg decodes zeroed sectors as if they were picture data, and after one harmless warning it reports no more. No
pixels are computed here: every block must have valid codes, and every scan must end where its data ends.
"""

import re
import struct
from dataclasses import dataclass
from functools import cache, lru_cache
from math import ceil, prod
from typing import BinaryIO

import numpy as np

from retint.core.arrays import Array
from retint.core.kernels import inlined, kernel
from retint.io.raster import DamagedError

END_OF_IMAGE = b"\xff\xd9"

_ZERO_RUN = bytes(64)
"""Shorter than a disk sector, and longer than any run in a photograph's coded data."""
_SPARE_BYTES = 8
"""What an encoder may leave between its last code and the end marker."""
_MOST_PADDING = 128
"""What hardware encoders may add before a restart marker or the next scan. After the last scan, any length will do."""
_ZERO_CODED_COEFFICIENTS = 126
"""Two whole blocks of one coefficient value. Flat areas code to zeros too, but as blocks without coefficients."""
_CHUNK_BYTES = 1 << 20

_MARKER = re.compile(rb"\xff([^\0\xff])")
_HUFFMAN_FRAMES, _PROGRESSIVE, _ARITHMETIC_FRAMES = (0xC0, 0xC1, 0xC2), 0xC2, (0xC9, 0xCA)
_HUFFMAN_TABLES, _FIRST_RESTART, _END, _START_OF_SCAN, _RESTART_INTERVAL = 0xC4, 0xD0, 0xD9, 0xDA, 0xDD
_WITHOUT_BODY = (0x01, *range(0xD0, 0xD9))
_AC = 0x10
"""Added to a Huffman table's number if it is for AC coefficients."""


@dataclass
class _Frame:
    width: int
    height: int
    progressive: bool
    ids: bytes
    sampling: list[tuple[int, int]]
    """Each component's blocks across and down in a minimum coded unit (MCU)."""
    finished: Array
    """(components, 64): the coefficients whose last bit has been sent."""
    nonzero: dict[int, Array]
    """For each block of a component, one bit for each coefficient that earlier scans made nonzero."""

    @classmethod
    def parse(cls, body: bytes, *, progressive: bool) -> "_Frame":
        height, width, count = struct.unpack_from(">xHHB", body)
        sampling = [divmod(factors, 16) for factors in body[7::3]]
        return cls(width, height, progressive, body[6::3], sampling, np.zeros((count, 64), bool), {})

    def unit_count(self, components: list[int]) -> int:
        """The MCUs of a scan. In a scan of one component, each block is one."""
        most_across, most_down = (max(pair[axis] for pair in self.sampling) for axis in (0, 1))
        across, down = self.sampling[components[0]] if len(components) == 1 else (1, 1)
        return ceil(self.width * across / most_across / 8) * ceil(self.height * down / most_down / 8)


def has_zero_run(file: BinaryIO) -> bool:
    """Whether zeros like those of a lost sector lie between the file's position and the end of the image."""
    overlap = b""
    while chunk := file.read(_CHUNK_BYTES):
        coded, ended, _ = (overlap + chunk).partition(END_OF_IMAGE)
        if _ZERO_RUN in coded or ended:
            return _ZERO_RUN in coded
        overlap = coded[-len(_ZERO_RUN) :]
    return False


def check_stream(data: bytes) -> None:
    """Raise DamagedError unless all blocks are there. Padding, trailers and a missing end marker are allowed."""
    frame, tables = None, dict(_standard_tables())
    interval = at = scans = 0
    while (found := _MARKER.search(data, at)) and (marker := found[1][0]) != _END:
        _require(not scans or found.start() - at <= _MOST_PADDING)  # or the header of a scan is lost
        at = found.end()
        if marker in _WITHOUT_BODY:
            continue
        end = at + int.from_bytes(data[at : at + 2])
        body, at = data[at + 2 : end], end
        if marker in _HUFFMAN_FRAMES:
            frame = _Frame.parse(body, progressive=marker == _PROGRESSIVE)
        elif marker in _ARITHMETIC_FRAMES:  # this coding never gives long runs of zeros
            coded, ended, _ = data[at:].partition(END_OF_IMAGE)
            return _require(ended and _ZERO_RUN * 4 not in coded)
        elif marker == _HUFFMAN_TABLES:
            tables |= _parse_tables(body)
        elif marker == _RESTART_INTERVAL:
            interval = int.from_bytes(body)
        elif marker == _START_OF_SCAN and frame:
            at = _check_scan(data, at, body, frame, tables, interval)
            scans += 1
            if frame.finished.all():
                return None
    # A progressive file may omit the finest bits.
    return _require(found and scans and frame and frame.progressive and found.start() - at <= _MOST_PADDING)


def _check_scan(data: bytes, at: int, header: bytes, frame: _Frame, tables: dict[int, bytes], interval: int) -> int:
    """Parse the scan whose coded data starts at `at`, and return where it ends."""
    count = header[0]
    ids, selectors = header[1 : 1 + 2 * count : 2], header[2 : 1 + 2 * count : 2]
    components = list(range(count)) if count == len(frame.ids) else [frame.ids.index(each) for each in ids]
    first, last, bits = header[1 + 2 * count :][:3] if frame.progressive else (0, 63, 0)
    _require(len(selectors) == count and first <= last < 64)  # the kernel trusts these
    _require(count == 1 if first else last == 0 or not frame.progressive)
    frame.finished[components, first : last + 1] = bits % 16 == 0

    units = frame.unit_count(components)
    repeats = [prod(frame.sampling[c]) if count > 1 else 1 for c in components]
    blocks = np.repeat(np.arange(count), repeats)
    codes = _code_lookups(tuple(tables.get(key, b"") for both in selectors for key in (both // 16, _AC + both % 16)))
    nonzero = frame.nonzero.setdefault(components[0], np.zeros(units, np.int64)) if first else np.zeros(0, np.int64)

    step = interval or units
    for number, start in enumerate(range(0, units, step)):
        marker = _MARKER.search(data, at)
        end = marker.start() if marker else len(data)
        coded = data[at:end].rstrip(b"\xff").replace(b"\xff\0", b"\xff")
        stream = np.frombuffer(coded, np.uint8)
        used_bits = _parse_units(
            stream, codes, blocks, min(step, units - start), first, last, bits >= 16, nonzero[start:]
        )
        used = -(-used_bits // 8)
        _require(used_bits >= 0 and used <= len(coded))

        is_last = start + step >= units
        is_final = is_last and frame.finished.all()
        if len(coded) - used > (_SPARE_BYTES if is_final else 0):
            _require(not 0 <= coded.find(_ZERO_RUN) < used - _SPARE_BYTES)  # zeros stood in for blocks
            _require(is_final or len(coded) - used <= _MOST_PADDING)
        _require(is_last or (marker and marker[1][0] == _FIRST_RESTART + number % 8))
        at = end if is_last else end + 2
    return at


def _require(condition: object) -> None:
    if not condition:
        raise DamagedError("JPEG data is lost")


def _parse_tables(body: bytes) -> dict[int, bytes]:
    """By class and number: 16 counts of codes of each length, then the symbols."""
    tables = {}
    while len(body) > 16:
        end = 17 + sum(body[1:17])
        tables[body[0]], body = body[1:end], body[end:]
    return tables


@cache
def _standard_tables() -> dict[int, bytes]:
    """Those of annex K, which frames from webcams use without including them."""
    from imagecodecs import jpeg8_encode

    sample = bytes(jpeg8_encode(np.zeros((8, 8, 3), np.uint8), optimize=False))
    starts = [found.end() for found in re.finditer(b"\xff\xc4", sample)]
    return _parse_tables(b"".join(sample[at + 2 : at + int.from_bytes(sample[at : at + 2])] for at in starts))


@lru_cache(4)
def _code_lookups(tables: tuple[bytes, ...]) -> Array:
    """For each table and each next 16 bits: 256 times the code's length plus its symbol, or 0 if it is no code."""
    lookups = np.zeros((len(tables), 1 << 16), np.uint16)
    for lookup, table in zip(lookups, tables, strict=True):
        values = np.frombuffer(table.ljust(16, b"\0"), np.uint8)
        lengths = np.repeat(np.arange(1, 17), values[:16])
        entries = np.repeat(256 * lengths + values[16:], 1 << 16 - lengths)
        lookup[: len(entries)] = entries
    return lookups


@inlined
def _peek(stream: Array, at: int) -> int:
    """The 16 bits from bit `at` on. Past the end they are ones, which are no code."""
    window = 0
    for byte in range(at >> 3, (at >> 3) + 3):
        window = window << 8 | (np.int64(stream[byte]) if byte < len(stream) else 0xFF)  # type: ignore[assignment]
    return window >> 8 - (at & 7) & 0xFFFF


@kernel
def _parse_units(
    stream: Array, codes: Array, blocks: Array, units: int, first: int, last: int, refines: bool, nonzero: Array
) -> int:
    """The bits that `units` MCUs take, or -1. The scan holds coefficients `first` to `last` of each block."""
    at = empty_blocks = from_zeros = 0
    for unit in range(units):
        for component in blocks:
            if first == 0 and refines:
                at += 1
            elif first == 0:
                entry = codes[2 * component, _peek(stream, at)]
                if entry == 0:
                    return -1
                at += (entry >> 8) + (entry & 15)

            k = max(first, 1)
            while k <= last and empty_blocks == 0:
                window = _peek(stream, at)
                entry = codes[2 * component + 1, window]
                run, size = entry >> 4 & 15, entry & 15
                from_zeros = from_zeros + (size > 0 and last - first > 1) if window == 0 else 0
                if entry == 0 or from_zeros > _ZERO_CODED_COEFFICIENTS:
                    return -1
                at += (entry >> 8) + size
                if size == 0 and run < 15:  # end of block, in a progressive scan also for the following ones
                    run = run if first else 0
                    empty_blocks = (1 << run) + (_peek(stream, at) >> 16 - run)
                    at += run
                    break
                # A run counts only coefficients that are still zero. Each other one has a correction bit.
                while refines and k <= last and (run or nonzero[unit] >> k & 1):
                    known = nonzero[unit] >> k & 1
                    at, run, k = at + known, run - 1 + known, k + 1
                k += run
                if size and k > last:
                    return -1
                if size and first:
                    nonzero[unit] |= 1 << k
                k += 1
            if empty_blocks:
                empty_blocks -= 1
                for rest in range(k, last + 1 if refines else 0):
                    at += nonzero[unit] >> rest & 1
        if at > 8 * len(stream):
            return -1
    return at
