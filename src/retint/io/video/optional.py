"""Opening a video from code that must also load without PyAV, which is an extra."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from retint.core.errors import MissingPackageError

if TYPE_CHECKING:
    from retint.io.video.reading import Video


def open_video(path: Path) -> "Video":
    require_pyav(path)
    from retint.io.video.reading import Video

    return Video.open(path)


def require_pyav(path: Path) -> None:
    if find_spec("av") is None:
        raise MissingPackageError(f"{path}: video needs PyAV.", "video")
