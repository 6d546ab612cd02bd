"""The .cube format, in Adobe's and in DaVinci Resolve's dialect."""

import re
from pathlib import Path

import numpy as np

from retint.color.lut import Lut, identity_table
from retint.core.arrays import Floats
from retint.core.errors import FileError
from retint.io.luts.title import title_for

MAX_BYTES = 600_000_000
"""Room for 256 points a side, the most that the format allows."""

_SIZE_LIMITS = {"LUT_1D_SIZE": 65536, "LUT_3D_SIZE": 256}
_KEYWORD_LINE = re.compile(r"^[ \t]*([A-Za-z]\w*)(.*)$", re.MULTILINE)
_SHAPER_POINTS = 65536
_VIDEO_BLACK, _VIDEO_SPAN = 64 / 1023, (940 - 64) / 1023
"""Resolve's video range is that of 10 bits."""


def cube_bytes(lut: Lut, space: str = "sRGB", size: int | None = None) -> bytes:
    size = size or (lut.size if lut.size in (33, 65) and lut.shaper is None else 65)
    rows = lut.resampled(size).clip(0, 1)
    header = f'TITLE "{title_for(space)}"\nLUT_3D_SIZE {size}\nDOMAIN_MIN 0.0 0.0 0.0\nDOMAIN_MAX 1.0 1.0 1.0\n'
    return (header + "%.6f %.6f %.6f\n" * size**3 % tuple(rows.ravel().tolist())).encode()


def read_cube(path: Path) -> Lut:
    if path.stat().st_size > MAX_BYTES:
        raise _bad(path, f"it is larger than {MAX_BYTES // 10**6} MB")
    text = re.sub(r"#.*", "", path.read_text("utf-8-sig", errors="replace"))
    keywords = {word.upper(): rest for word, rest in _KEYWORD_LINE.findall(text)}
    curve_size, cube_size = (_size(path, keywords, word) for word in _SIZE_LIMITS)
    if not curve_size and not cube_size:
        raise _bad(path, "it has no line LUT_3D_SIZE or LUT_1D_SIZE in plain ASCII or UTF-8 text")
    rows = _rows(path, _KEYWORD_LINE.sub("", text))
    if len(rows) != (wanted := curve_size + cube_size**3):
        fault = "is cut short" if len(rows) < wanted else "is too long"
        raise _bad(path, f"its table {fault}: {len(rows)} rows where its size calls for {wanted}")

    domain = _numbers(path, keywords, "DOMAIN_MIN", [0] * 3), _numbers(path, keywords, "DOMAIN_MAX", [1] * 3)
    places = even = np.tile(np.linspace(0, 1, _SHAPER_POINTS), (3, 1))
    if "LUT_IN_VIDEO_RANGE" in keywords:
        places = _VIDEO_BLACK + _VIDEO_SPAN * places
    if curve_size:
        places = _within(path, places, keywords, "LUT_1D_INPUT_RANGE", domain)
        steps = np.linspace(0, 1, curve_size)
        places = np.array([np.interp(places[c], steps, rows[:curve_size, c]) for c in range(3)])
        domain = np.zeros(3), np.ones(3)
    places = _within(path, places, keywords, "LUT_3D_INPUT_RANGE", domain)
    table = rows[curve_size:].reshape(cube_size, cube_size, cube_size, 3) if cube_size else identity_table(2)
    if "LUT_OUT_VIDEO_RANGE" in keywords:
        table = (table - np.float32(_VIDEO_BLACK)) / np.float32(_VIDEO_SPAN)
    return Lut(table, None if np.array_equal(places, even) else places.astype(np.float32))


def _size(path: Path, keywords: dict[str, str], word: str) -> int:
    size = _numbers(path, keywords, word, [0])[0]
    if word in keywords and (size % 1 or not 2 <= size <= _SIZE_LIMITS[word]):
        raise _bad(path, f"{word} is {size:g}, not a whole number from 2 to {_SIZE_LIMITS[word]}")
    return int(size)


def _numbers(path: Path, keywords: dict[str, str], word: str, default: list[int]) -> Floats:
    fields = keywords[word].split() if word in keywords else default
    if len(fields) != len(default) or not all(map(_is_number, fields)):
        raise _bad(path, f"{word} must be followed by {len(default)} number(s)")
    return np.array(fields, float)


def _within(path: Path, values: Floats, keywords: dict[str, str], word: str, domain: tuple[Floats, Floats]) -> Floats:
    """Where the values lie in the range that `word` states, or else in the domain."""
    low, high = _numbers(path, keywords, word, [0, 1])[:, None] if word in keywords else domain
    if (high <= low).any():
        raise _bad(path, "its input range ends before it starts")
    places: Floats = (values - low[:, None]) / (high - low)[:, None]
    return places


def _rows(path: Path, body: str) -> Floats:
    lines = body.split("\n")
    if not body.strip():
        return np.empty((0, 3))
    try:
        rows = np.loadtxt(lines, np.float32, ndmin=2)
        if rows.shape[1] == 3 and np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    used = [(number, fields) for number, line in enumerate(lines, 1) if (fields := line.split())]
    faulty = (row for row in used if len(row[1]) != 3 or not all(map(_is_number, row[1])))
    number, fields = next(faulty, used[0])
    cut = "its table is cut short: " if number == used[-1][0] and len(fields) < 3 else ""
    shown = " ".join(fields)[:40]
    raise _bad(path, f"{cut}line {number} is {shown!r}, not three numbers like 0.5 between spaces")


def _is_number(field: str | int) -> bool:
    try:
        return abs(float(field)) < 1e30
    except ValueError:
        return False


def _bad(path: Path, fault: str) -> FileError:
    return FileError(f"{path}: not a usable .cube file, {fault}. Export or download it again.")
