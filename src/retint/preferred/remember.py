"""Teaching Retint a preferred colour of one's own."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from retint.colormap.pairs import LabImage, lab_image_of
from retint.core.errors import FileError, FitError, UsageError
from retint.core.files import PathLike
from retint.core.threads import parallel_map
from retint.core.wording import option
from retint.io.colors_file import MAX_NAME, PreferredColor, plain_name, read_colors, write_color
from retint.io.outputs import guard_output
from retint.io.picture import Picture, Source
from retint.io.sources import open_pictures
from retint.operations.masks import masks_for
from retint.preferred.built_in import built_in_colors
from retint.preferred.fitting import learn_color
from retint.preferred.preference import require_weights

_LEAST_AREA = 0.001
_LEAST_CHROMA = 2


def remember(
    name: str,
    photos: Source | Iterable[Source],
    *,
    mask: Source | Iterable[Source],
    output: PathLike,
    overwrite: bool = False,
) -> PreferredColor:
    """Learn the colour of the object that the masks mark, and how to recognise it, into a TOML file.

    Parameters
    ----------
    name : str
        The object's, in one line.
    photos : picture, folder or list of them
        Photos in which it looks right.
    mask : picture, boolean array, folder or list of them
        One for all photos, or one for each: paired by name if each holds its photo's, or else in order.
    output : path
        A .toml file. An existing one gains the entry.
    overwrite : bool
        Whether an entry of the same name may be replaced.

    Returns
    -------
    PreferredColor

    Examples
    --------
    >>> remember("front door", "door.jpg", mask="door-mask.png", output="colors.toml")
    """
    name = plain_name(name)
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise UsageError(f"The name must be one line of 1 to {MAX_NAME} characters, such as 'front door'.")
    if Path(output).suffix.lower() != ".toml":
        raise UsageError(f"{output}: preferred colours are saved as TOML. End the name in .toml.")
    pictures = open_pictures(photos)
    masks = masks_for(pictures, mask)
    reads = [path for picture in (*pictures, *masks) for path in picture.reads]
    target = guard_output(output, reads=reads, overwrite=True).path  # its other entries are kept
    if target.exists() and name in read_colors(target, built_in_colors()) and not overwrite:
        raise FileError(
            f"{output}: already has {name!r}. Choose another name, or replace it with {option('overwrite', True)}."
        )
    base = built_in_colors().get(name)
    if base is None:
        require_weights("remember")
    color = learn_color(parallel_map(lambda couple: _view(*couple), zip(pictures, masks, strict=True)), base)
    write_color(target, name, color, base)
    return color


def _view(picture: Picture, mask: Picture) -> LabImage:
    view = lab_image_of(picture, mask)
    if np.mean(view.weight > 0.5 * view.weight.max()) < _LEAST_AREA:
        raise FitError(
            f"{mask.name}: marks under {_LEAST_AREA:.1%} of {picture.name}, too little to learn from. "
            "Use a closer photo."
        )
    if np.abs(view.lab[..., 1:]).max() < _LEAST_CHROMA:
        raise FitError(f"{picture.name}: is grey, so it has no colour to remember. Use a colour photo.")
    return view
