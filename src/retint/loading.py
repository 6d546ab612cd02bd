"""Opening saved models and other makers' lookup tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from retint.color.baking import TableMap
from retint.colormap.color_map import KIND, ColorMap
from retint.core.errors import FileError, UsageError
from retint.core.files import PathLike, check_path
from retint.core.wording import option
from retint.io.formats.catalog import BY_SUFFIX
from retint.io.luts.files import READERS, read_lut
from retint.io.luts.title import stated_profile
from retint.io.model_file import read_model
from retint.io.profiles import named_space

if TYPE_CHECKING:
    from retint.colorization.colorizer import Colorizer


def load(path: PathLike, *, lut_space: PathLike | None = None) -> "ColorMap | Colorizer":
    """Open a .retint file of either kind, a .cube file, a HaldCLUT or an ICC device link.

    Parameters
    ----------
    path : path
        Its suffix names the format.
    lut_space : path or {"srgb", "p3", "adobe-rgb", "prophoto"}, optional
        The ICC profile on whose numbers a lookup table acts. By default sRGB, but a table that Retint wrote for
        one of the other three names says so itself.

    Returns
    -------
    ColorMap or Colorizer

    Examples
    --------
    >>> retint.load("look.cube").apply("photo.jpg").save("graded.jpg")
    """
    check_path(path, "A saved model")
    path = Path(path)
    if path.suffix.lower() in READERS:
        lut = read_lut(path)
        space = named_space(stated_profile(path) if lut_space is None else lut_space)
        reads = tuple(Path(each).absolute() for each in (path, lut_space) if each is not None)
        return ColorMap(TableMap(lut, space), reads=reads)
    if path.suffix.lower() != ".retint":
        raise FileError(f"{path}: not a model or a map. Name a .retint, .cube, HaldCLUT .png or .icc file.")
    if lut_space is not None:
        raise UsageError(f"{path}: a .retint file serves every colour space. Leave out {option('lut_space')}.")
    file = read_model(path)
    if file.kind == KIND:
        return ColorMap.from_file(file)
    file.require(file.kind == "colorizer", "unknown kind")
    from retint.colorization.colorizer import Colorizer

    return Colorizer.from_file(file)


def load_map(path: PathLike, *, lut_space: PathLike | None = None) -> ColorMap:
    model = load(path, lut_space=lut_space)
    if not isinstance(model, ColorMap):
        raise UsageError(f"{path}: this is a colorizer, not a colour map. Use: retint colorize INPUT --model FILE")
    return model


def load_colorizer(path: PathLike) -> "Colorizer":
    suffix = Path(path).suffix.lower()
    if Path(path).is_dir() or suffix in BY_SUFFIX:
        raise UsageError(f"{path}: --model takes a .retint file. Give photos, or their folder, to --like.")
    if suffix not in (".retint", *READERS):
        raise FileError(f"{path}: not a colorizer. Name a .retint file that 'retint train' saved.")
    model = load(path)
    if isinstance(model, ColorMap):
        raise UsageError(f"{path}: this is a colour map, not a colorizer. Use: retint apply MAP INPUT")
    return model
