"""The .retint container: safetensors arrays, with a kind, a format version and settings as JSON."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from retint.core.arrays import Array
from retint.core.errors import FileError
from retint.core.files import PathLike, whole_file

FORMAT_VERSION = 2
"""The newest that can be read."""


@dataclass(frozen=True)
class ModelFile:
    """A .retint file's content. Kernels trust their input, so readers use `array` and `require`."""

    path: Path
    format: int
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Array]

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        """A finite array of exactly this type and shape; None stands for any length."""
        self.require(name in self.arrays, f"no {name}")
        found = self.arrays[name]
        fits = found.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, found.shape, strict=True))
        self.require(found.dtype == dtype and fits and np.isfinite(found).all(), f"bad {name}")
        return found

    def require(self, condition: object, fault: str) -> None:
        if not condition:
            raise self.damaged(fault)

    def damaged(self, fault: str) -> FileError:
        return _damaged(self.path, fault)


def checksum(settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> int:
    total = zlib.crc32(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        total = zlib.crc32(np.ascontiguousarray(arrays[name]).data, total)
    return total


def write_model(
    path: PathLike, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, Array], version: int = 1
) -> None:
    """`version` is the oldest format that can hold this content, so that older releases open what they can."""
    header = {
        "format": version,
        "kind": kind,
        "settings": settings,
        "crc32": checksum(settings, arrays),
    }
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with whole_file(path) as partial:
        partial.write_bytes(save(contiguous, {"retint": json.dumps(header)}))


def read_model(path: PathLike) -> ModelFile:
    path = Path(path)
    if not path.is_file():
        raise FileError(f"{path}: no such file. Check the name of the model.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["retint"])
            if header["format"] > FORMAT_VERSION:
                raise FileError(f"{path}: saved by a newer Retint (format {header['format']}). Upgrade Retint.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (not a dict)
        model = ModelFile(path, int(header["format"]), str(header["kind"]), dict(header["settings"]), arrays)
        model.require(checksum(model.settings, arrays) == header["crc32"], "wrong checksum")
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error}).") from error
    except (SafetensorError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise _damaged(path, "unreadable header") from error
    return model


def _damaged(path: Path, fault: str) -> FileError:
    return FileError(f"{path}: damaged, or not a Retint model ({fault}). Make it again, or restore a copy.")
