"""What the nodes need of ComfyUI: its tensors, its progress bar and cancel button, and its folders."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.utils
import folder_paths
import numpy as np
import torch
from numpy.typing import NDArray

import retint

Array = NDArray[Any]

_LUTS = "retint_luts"
_LUT_SUFFIXES = {".cube", ".png", ".icc", ".retint"}
folder_paths.add_model_folder_path(_LUTS, str(Path(folder_paths.models_dir, "luts")))


def to_array(tensor: Any) -> Any:
    """From an IMAGE (n, height, width, channels) or a MASK (n, height, width), on any device. None stays None."""
    return None if tensor is None else tensor.detach().cpu().float().numpy()


def to_image(batch: Array | list[Array]) -> Any:
    return torch.from_numpy(np.ascontiguousarray(batch))


@contextmanager
def reporting() -> Iterator[None]:
    """Show the progress of the block, log its notices, and stop it at its next step if the user cancels."""
    bar = comfy.utils.ProgressBar(1)

    def listen(event: retint.Progress | retint.Notice) -> None:
        if isinstance(event, retint.Notice):
            logging.getLogger("retint").warning("Retint: %s", event.text)
            return
        comfy.model_management.throw_exception_if_processing_interrupted()
        if event.total:
            bar.update_absolute(event.done, event.total)

    with retint.listening(listen):
        yield


def counted(total: int) -> Iterator[int]:
    """`range(total)`, with progress and a chance to cancel at each step."""
    bar = comfy.utils.ProgressBar(total)
    for index in range(total):
        comfy.model_management.throw_exception_if_processing_interrupted()
        yield index
        bar.update_absolute(index + 1, total)


def lut_names() -> list[str]:
    return [name for name in folder_paths.get_filename_list(_LUTS) if Path(name).suffix.lower() in _LUT_SUFFIXES]


def lut_path(name: str) -> Path:
    if (path := folder_paths.get_full_path(_LUTS, name)) is None:
        raise retint.FileError(f"{name}: no such file in models/luts. Put it there, and refresh.")
    return Path(path)


def output_path(prefix: str, suffix: str) -> Path:
    """A new numbered name in the output folder. ComfyUI refuses a prefix that leads out of it."""
    folder, name, number, *_ = folder_paths.get_save_image_path(prefix, folder_paths.get_output_directory())
    return Path(folder, f"{name}_{number:05}_{suffix}")
