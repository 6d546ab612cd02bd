"""A colorizer as the settings and arrays of a .retint file."""

from collections.abc import Sequence

import numpy as np

from retint.colorization.library import Library
from retint.colorization.methods import Fitted, Recipe
from retint.colorization.plane_method import REVISION
from retint.colorization.reference import Reference
from retint.colorization.settings import METHODS, ForestSettings
from retint.core.errors import UsageError
from retint.core.files import Destination
from retint.core.progress import notice
from retint.io.model_file import ModelFile, write_model


def write_colorizer(
    path: Destination, recipe: Recipe, references: Sequence[Reference], learnt: Fitted | Library
) -> None:
    settings = {
        "method": recipe.method,
        "forest": recipe.settings.chosen(),
        "seed": recipe.seed,
        "revision": REVISION,
        "references": [each.name for each in references],
    }
    copies = {
        "jpegs": np.concatenate([each.jpeg for each in references]),
        "jpeg_sizes": np.array([len(each.jpeg) for each in references], np.uint32),
        "masks": np.stack([each.mask for each in references]),
    }
    write_model(path, "colorizer", settings, copies | learnt.arrays())


def read_colorizer(file: ModelFile) -> tuple[Recipe, list[Reference], Fitted | Library]:
    recipe, references = _read_recipe(file), _read_copies(file)
    if file.settings.get("revision") != REVISION:
        notice(f"{file.path}: made by another release, so it learns again from its references.")
        return recipe, references, recipe.learn(references)
    if recipe.needs_library(references):
        return recipe, references, Library.restore(file, len(references), semantic=recipe.is_semantic)
    return recipe, references, recipe.restore(file)


def _read_recipe(file: ModelFile) -> Recipe:
    method, seed = file.settings.get("method"), file.settings.get("seed")
    file.require(method in METHODS and isinstance(seed, int) and seed >= 0, "bad method or seed")
    try:
        return Recipe(str(method), ForestSettings(**file.settings["forest"]).completed(str(method)), seed or 0)
    except (KeyError, TypeError, UsageError) as error:
        raise file.damaged("bad settings") from error


def _read_copies(file: ModelFile) -> list[Reference]:
    names, jpegs = file.settings.get("references"), file.array("jpegs", np.uint8, None)
    if not (isinstance(names, list) and names):
        raise file.damaged("no references")
    sizes, masks = (
        file.array("jpeg_sizes", np.uint32, len(names)),
        file.array("masks", np.uint8, len(names), 512),
    )
    file.require(sizes.sum() == len(jpegs), "bad references")
    copies = np.split(jpegs, np.cumsum(sizes[:-1], dtype=np.int64))
    return [Reference(str(name), *rest) for name, *rest in zip(names, copies, masks, strict=True)]
