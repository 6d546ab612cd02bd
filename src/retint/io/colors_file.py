"""The colours file: preferred colours as TOML, one table for each object. docs/prefer.md describes it."""

import json
import re
import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from retint.core.errors import FileError
from retint.core.files import whole_file

PROBE_LENGTH = 384
MAX_BYTES = 1_000_000
MAX_NAME = 80

_LIMITS = {
    "hue": (0, 360),
    "leeway": (0, 180),
    "chroma": (0, 200),
    "strength": (0, 1),
    "reach": (1, 400),
    "dark": (0, 100),
    "hues": (0, 360),
    "threshold": (0.05, 2),
    "probe": (-1000, 1000),
}
_REMARKS = {
    "hue": "CIELAB hue in degrees: about 35 is red, 100 yellow, 135 green, 270 blue",
    "leeway": "hues within this many degrees are not turned",
    "chroma": "CIELAB C*: 0 is grey",
    "strength": "how far to move it, from 0 to 1",
    "reach": "colours further than this from the preferred one are left alone",
    "dark": "below this L*, less chroma is preferred",
    "hues": "only these hues count as the object",
    "threshold": "lower finds more, higher finds less",
}


@dataclass(frozen=True)
class PreferredColor:
    """The colour that an object should have, and how to recognise the object."""

    hue: float
    chroma: tuple[float, float]
    """The least and the most that is preferred."""
    probe: tuple[float, ...] = field(repr=False)
    """Its product with a patch's unit features is near 1 on the object and near 0 elsewhere."""
    leeway: float = 0.0
    strength: float = 0.75
    reach: float = 30.0
    dark: float = 0.0
    hues: tuple[float, float] | None = None
    threshold: float = 0.5


def plain_name(name: str) -> str:
    """Names that differ only in case or in the spaces around them are one name."""
    return name.strip().lower()


def read_colors(path: Path, known: Mapping[str, PreferredColor]) -> dict[str, PreferredColor]:
    """The file's colours. A table with a `known` name needs only the keys that it changes."""
    colors = {}
    for name, table in _tables(path, _text(path)).items():
        if not isinstance(table, dict):
            raise _bad(path, f"{name!r} stands outside a table", "Put it under a heading such as [skin].")
        if plain_name(name) in colors:
            raise _bad(path, f"there are two tables for {name!r}", "Remove one.")
        values = {key: _value(path, name, key, value) for key, value in table.items()}
        if base := known.get(plain_name(name)):
            colors[plain_name(name)] = replace(base, **values)
        elif missing := [key for key in ("probe", "hue", "chroma") if key not in values]:
            way_out = f"Only {', '.join(known)} are built in; 'retint remember' learns others."
            raise _bad(path, f"the table {name!r} has no {missing[0]}", way_out)
        else:
            colors[plain_name(name)] = PreferredColor(**values)
    return colors


def write_color(path: Path, name: str, color: PreferredColor, base: PreferredColor | None) -> None:
    """Add a table to the file, in place of any of that name. The rest of its text stays, comments included.

    Of a colour that has a built-in `base`, the probe is left out.
    """
    text = _without(path, _text(path), name) if path.exists() else ""
    heading = name if re.fullmatch(r"[a-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
    lines = [f"[{heading}]"]
    for key, remark in _REMARKS.items():
        if (value := getattr(color, key)) is not None:
            value = value[0] if key == "chroma" and value[0] == value[1] else value
            lines.append(f"{f'{key} = {json.dumps(value)}':<20} # {remark}")
    if base is None:
        numbers = textwrap.wrap(json.dumps(color.probe)[1:-1], 100, break_on_hyphens=False)
        lines += ["probe = [  # how the object is recognised", *(f"  {row}" for row in numbers), "]"]
    content = "\n\n".join(filter(None, [text.rstrip(), "\n".join(lines)])) + "\n"
    if len(content.encode()) > MAX_BYTES:
        raise FileError(f"{path}: is full, at {MAX_BYTES // 10**6} MB. Start another colours file.")
    with whole_file(path.resolve()) as partial:
        partial.write_text(content, "utf-8")


def _without(path: Path, text: str, name: str) -> str:
    tables = _tables(path, text)
    others = {key: table for key, table in tables.items() if plain_name(key) != name}
    if len(others) == len(tables):
        return text
    # A table runs from its heading to the comments that introduce the next one.
    for found in re.finditer(r"(?m)^[ \t]*\[.*\n(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n)*", text + "\n"):
        rest = text[: found.start()] + text[found.end() :]
        if _tables(path, rest) == others:
            return rest
    raise _bad(path, f"{name!r} is not under a heading of its own", "Remove it from the file first.")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _bad(path, f"it is larger than {MAX_BYTES // 10**6} MB", "Check the name.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error
    except UnicodeError as error:
        raise _bad(path, "it is not UTF-8 text", "Save it as UTF-8.") from error


def _tables(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        way_out = "Write each line as key = 0.5, under a heading such as [skin]."
        raise _bad(path, f"it is not TOML: {error}", way_out) from error


def _value(path: Path, name: str, key: str, value: Any) -> Any:
    if key not in _LIMITS:
        keys = ", ".join(each.name for each in fields(PreferredColor))
        raise _bad(path, f"the table {name!r} has an unknown key {key!r}", f"The keys are {keys}.")
    low, high = _LIMITS[key]
    count = {"chroma": 2, "hues": 2, "probe": PROBE_LENGTH}.get(key, 1)
    numbers = value if isinstance(value, list) and count > 1 else [value] * (2 if key == "chroma" else 1)
    fits = len(numbers) == count and all(type(n) in (int, float) and low <= n <= high for n in numbers)
    if not fits or (key == "chroma" and numbers[0] > numbers[1]):
        wanted = {"chroma": "a number, or [least, most],", "hues": "[first, last], each"}.get(key, "a number")
        wanted = f"the {count} numbers that 'retint remember' wrote, each" if key == "probe" else wanted
        shown = textwrap.shorten(repr(value), 40, placeholder="...")
        raise _bad(path, f"{key} of {name!r} is {shown}", f"Make it {wanted} from {low} to {high}, unquoted.")
    return tuple(map(float, numbers)) if count > 1 else float(numbers[0])


def _bad(path: Path, cause: str, way_out: str) -> FileError:
    return FileError(f"{path}: cannot be used as a colours file: {cause}. {way_out}")
