"""The nodes. Each turns tensors into arrays, calls Retint's public API, and turns the result back."""

from typing import Any

import retint

from . import host
from .host import Array, to_array, to_image

EACH, WHOLE_BATCH, PAIRED = "each image on its own", "one fit for the batch", "image i to reference i"
_SPACES = ["srgb", "p3", "adobe-rgb", "prophoto"]
_MAP = "RETINT_MAP"


def _socket(kind: str, tooltip: str) -> tuple[str, dict[str, Any]]:
    return kind, {"tooltip": tooltip}


def _slider(most: float = 1.0) -> tuple[str, dict[str, Any]]:
    return "FLOAT", {"default": 1.0, "min": 0.0, "max": most, "step": 0.05}


def _switch(tooltip: str) -> tuple[str, dict[str, Any]]:
    return "BOOLEAN", {"default": False, "tooltip": tooltip}


def _for_each(batch: Any, count: int, name: str) -> list[Any]:
    """One item of an optional IMAGE or MASK for each of `count` images."""
    if batch is None:
        return [None] * count
    items = list(to_array(batch[None] if batch.ndim == 2 else batch))
    if len(items) not in (1, count):
        raise retint.UsageError(f"{name} has {len(items)} items for {count} images. Give one, or one for each.")
    return items * (count // len(items))


class _Node:
    CATEGORY = "Retint"
    FUNCTION = "run"
    RETURN_TYPES: tuple[str, ...] = ("IMAGE",)
    TITLE: str


class Colorize(_Node):
    TITLE = "Colorize"
    DESCRIPTION = "Gives grey images colour. References and hints are optional."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {
                "image": ("IMAGE",),
                "saturation": _slider(4.0),
                "recolor": _switch("Also colorize images that have colour already."),
                "film": _switch("The batch is the frames of a film, so colour follows the motion."),
            },
            "optional": {
                "references": _socket("IMAGE", "Colour photos of a like scene."),
                "hints": _socket("IMAGE", "Strokes on a transparent layer, as from Join Image with Alpha."),
            },
        }

    @host.reporting()
    def run(
        self, image: Any, saturation: float, recolor: bool, film: bool, references: Any = None, hints: Any = None
    ) -> tuple[Any]:
        colorizer = retint.Colorizer.pretrained() if references is None else retint.Colorizer.fit(to_array(references))
        operation = colorizer.using(hints=to_array(hints), saturation=saturation, recolor=recolor)
        frames = to_array(image)
        return (to_image(retint.process_frames(operation, frames) if film else operation.apply(frames)),)


class Restore(_Node):
    TITLE = "Restore"
    DESCRIPTION = "Corrects the fading and the colour cast of old colour photos."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {
                "image": ("IMAGE",),
                "strength": _slider(),
                "colorize": _switch("Also give black-and-white photos colour."),
                "force": _switch("Also change photos that look sound."),
            }
        }

    @host.reporting()
    def run(self, image: Any, strength: float, colorize: bool, force: bool) -> tuple[Any]:
        return (to_image(retint.restore(to_array(image), strength=strength, colorize=colorize, force=force)),)


class Recolor(_Node):
    TITLE = "Recolor"
    DESCRIPTION = "Gives one object another colour, and keeps its shading."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {
                "image": ("IMAGE",),
                "color": ("STRING", {"default": "#1f3a68"}),
                "x": ("INT", {"default": 0, "min": 0, "max": 65535, "tooltip": "A pixel of the object."}),
                "y": ("INT", {"default": 0, "min": 0, "max": 65535}),
            },
            "optional": {
                "only": _socket("MASK", "The object, in place of x and y."),
                "swatch": _socket("IMAGE", "The colour, in place of color."),
            },
        }

    @host.reporting()
    def run(self, image: Any, color: str, x: int, y: int, only: Any = None, swatch: Any = None) -> tuple[Any]:
        images = to_array(image)
        masks, swatches = _for_each(only, len(images), "only"), _for_each(swatch, len(images), "swatch")
        results = []
        for i in host.counted(len(images)):
            where: dict[str, Any] = {"at": [(x, y)]} if only is None else {"only": masks[i]}
            target: dict[str, Any] = {"to": color} if swatch is None else {"like": swatches[i]}
            results.append(retint.recolor(images[i], **where, **target))
        return (to_image(results),)


class Match(_Node):
    TITLE = "Match"
    DESCRIPTION = "Gives images the colours of a reference. The map is that of the batch, or else of its first image."
    RETURN_TYPES = ("IMAGE", _MAP)
    RETURN_NAMES = ("image", "map")

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {
                "image": ("IMAGE",),
                "reference": ("IMAGE",),
                "fit": ([EACH, WHOLE_BATCH, PAIRED], {"tooltip": "One fit for the batch does not flicker."}),
                "strength": _slider(),
                "keep_lightness": _switch("Change only the colours, and no tone."),
            },
            "optional": {
                "mask": _socket("MASK", "The pixels of the image to learn from."),
                "reference_mask": _socket("MASK", "The pixels of the reference to learn from."),
                "only": _socket("MASK", "The pixels to change."),
            },
        }

    @host.reporting()
    def run(
        self,
        image: Any,
        reference: Any,
        fit: str,
        strength: float,
        keep_lightness: bool,
        mask: Any = None,
        reference_mask: Any = None,
        only: Any = None,
    ) -> tuple[Any, retint.ColorMap]:
        images, count = to_array(image), len(image)
        masks, areas = _for_each(mask, count, "mask"), _for_each(only, count, "only")
        if fit == PAIRED:
            likes, like_masks = (
                _for_each(reference, count, "reference"),
                _for_each(reference_mask, count, "reference_mask"),
            )
        else:
            likes, like_masks = [to_array(reference)] * count, [to_array(reference_mask)] * count

        def matcher(i: int, mask: Array | None) -> retint.Matcher:
            return retint.Matcher(
                likes[i], strength=strength, keep_lightness=keep_lightness, mask=mask, like_mask=like_masks[i]
            )

        # A Matcher describes its references once, so the batch shares one where it can.
        is_shared = fit == WHOLE_BATCH or (fit == EACH and (mask is None or len(mask) != count))
        shared = matcher(0, to_array(mask)) if is_shared else None
        look = shared.fit(images) if shared and fit == WHOLE_BATCH else None
        # Two masks name an object, which `Matcher.apply` alone confines the change to.
        finds_object = look is None and only is None and mask is not None and reference_mask is not None
        maps: list[retint.ColorMap] = []
        results = []
        for i in host.counted(count):
            own = shared or matcher(i, masks[i])
            if finds_object:
                results.append(own.apply(images[i]))
                maps = maps or [own.fit(images[i])]
            else:
                maps.append(look or own.fit(images[i]))
                results.append(maps[i].apply(images[i], only=areas[i]))
        return to_image(results), maps[0]


class LoadLut(_Node):
    TITLE = "Load LUT"
    DESCRIPTION = "Reads a .cube, a LUT picture, a device link or a .retint map from models/luts."
    RETURN_TYPES = (_MAP,)
    RETURN_NAMES = ("map",)

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {"required": {"name": (host.lut_names(),), "lut_space": (["auto", *_SPACES],)}}

    @classmethod
    def IS_CHANGED(cls, name: str, lut_space: str) -> int:
        return host.lut_path(name).stat().st_mtime_ns

    def run(self, name: str, lut_space: str) -> tuple[retint.ColorMap]:
        model = retint.load(host.lut_path(name), lut_space=None if lut_space == "auto" else lut_space)
        if not isinstance(model, retint.ColorMap):
            raise retint.UsageError(f"{name}: this is a colorizer, not a colour map. Choose another file.")
        return (model,)


class ApplyLut(_Node):
    TITLE = "Apply LUT"
    DESCRIPTION = "Puts images through a map from Match or Load LUT."

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {"image": ("IMAGE",), "map": (_MAP,), "strength": _slider()},
            "optional": {"only": _socket("MASK", "The pixels to change.")},
        }

    def run(self, image: Any, map: retint.ColorMap, strength: float, only: Any = None) -> tuple[Any]:
        images, areas = to_array(image), _for_each(only, len(image), "only")
        return (to_image([map.apply(images[i], strength=strength, only=areas[i]) for i in host.counted(len(images))]),)


class SaveLut(_Node):
    TITLE = "Save LUT"
    DESCRIPTION = "Writes a map as a .cube file in the output folder."
    RETURN_TYPES = ()
    OUTPUT_NODE = True

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {
            "required": {
                "map": (_MAP,),
                "filename_prefix": ("STRING", {"default": "retint"}),
                "lut_size": ("INT", {"default": 33, "min": 2, "max": 144}),
                "lut_space": (_SPACES,),
            }
        }

    def run(self, map: retint.ColorMap, filename_prefix: str, lut_size: int, lut_space: str) -> dict[str, Any]:
        path = host.output_path(filename_prefix, ".cube")
        map.save(path, lut_size=lut_size, lut_space=lut_space)
        return {"ui": {"text": [path.name]}}


NODES = (Colorize, Restore, Recolor, Match, LoadLut, ApplyLut, SaveLut)
