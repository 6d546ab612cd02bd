"""A colorizer as the settings and arrays of a .retint file. docs/formats-models.md describes them."""

import numpy as np

from retint.colorization.library import Library
from retint.colorization.recipe import Fitted, Recipe
from retint.colorization.reference import SIGNATURE_LENGTH, Reference
from retint.colorization.settings import METHODS, ForestSettings
from retint.core.arrays import Floats
from retint.core.errors import UsageError
from retint.core.files import Destination
from retint.io.model_file import ModelFile, write_model

KIND = "colorizer"
_FORMAT = 2


def write_colorizer(path: Destination, recipe: Recipe, learnt: Fitted | Library, signatures: Floats) -> None:
    settings = {"method": recipe.method, "forest": recipe.settings.chosen(), "seed": recipe.seed}
    write_model(path, KIND, settings, learnt.arrays() | {"signatures": signatures}, _FORMAT)


def read_recipe(file: ModelFile) -> Recipe:
    method, seed = file.settings.get("method"), file.settings.get("seed")
    file.require(method in METHODS and isinstance(seed, int) and seed >= 0, "bad method or seed")
    try:
        return Recipe(str(method), ForestSettings(**file.settings["forest"]).completed(str(method)), seed or 0)
    except (KeyError, TypeError, UsageError) as error:
        raise file.damaged("bad settings") from error


def read_learnt(file: ModelFile, recipe: Recipe) -> tuple[Fitted | Library, Floats]:
    """From format 2: what was learnt, and the references' signatures."""
    signatures = file.array("signatures", np.float32, None, SIGNATURE_LENGTH)
    file.require(len(signatures), "no references")
    return recipe.restore(file, len(signatures)), signatures


def read_copies(file: ModelFile) -> list[Reference]:
    """From format 1: the small copies of its references, from which it is learnt again."""
    names, jpegs = file.settings.get("references"), file.array("jpegs", np.uint8, None)
    if not (isinstance(names, list) and names):
        raise file.damaged("no references")
    sizes, masks = file.array("jpeg_sizes", np.uint32, len(names)), file.array("masks", np.uint8, len(names), 512)
    file.require(sizes.sum() == len(jpegs), "bad references")
    copies = np.split(jpegs, np.cumsum(sizes[:-1], dtype=np.int64))
    return [Reference(str(name), *rest) for name, *rest in zip(names, copies, masks, strict=True)]
