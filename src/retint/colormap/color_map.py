"""A change of colours that can be applied to any picture, saved, and exported as a lookup table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retint.color.baking import TableMap, alike, bake, weakened
from retint.color.lut import Lut
from retint.color.space import SRGB, RgbSpace
from retint.colormap.object_map import ObjectColorMap
from retint.colormap.rendering import Layer, LayerPainter
from retint.colormap.storage import ColorMapping, mapping_arrays, read_mapping
from retint.core.cache import digest
from retint.core.errors import UsageError
from retint.core.files import PathLike, check_path
from retint.core.wording import option
from retint.io.display import hue_sweep, mime_bundle
from retint.io.luts.files import ENCODERS, check_lut_size, write_lut
from retint.io.model_file import ModelFile, write_model
from retint.io.outputs import guard_output
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.profiles import named_space
from retint.io.sources import Sources, keeps_kind
from retint.operations.base import Operation
from retint.operations.masks import FINE_MASK_SIDE, mask_digest, open_mask, read_mask
from retint.operations.options import check_strength

KIND = "color-map"
SUFFIXES = (".retint", *ENCODERS)
_COARSE, _FINE = 33, 65
_NARROW_GAMUT = 1.5
"""The factor from X to red is larger than this for Adobe RGB and narrower spaces."""
_HELD_TABLES = 8


@dataclass(frozen=True, eq=False)
class ColorMap:
    """A change of colours. Defined on CIELAB, it serves pictures in any profile.

    Get one from `fit`, `from_print` or `retint.load`.

    Attributes
    ----------
    mapping : callable
        From (n, 3) L*a*b* colours to new ones.
    facts : mapping
        How it was made: the pairing, ΔE before and after where known, and a one-line "summary".
    reads : tuple of Path
        The files that it was made from, which `save` never replaces.
    strength : float
        From 0 to 1: how much of `mapping` is applied.

    Examples
    --------
    >>> ColorMap.fit("photo.jpg", like="reference.jpg").apply("other.jpg").save("graded.jpg")
    """

    mapping: ColorMapping = field(repr=False)
    facts: Mapping[str, Any] = field(default_factory=dict)
    reads: tuple[Path, ...] = ()
    strength: float = 1.0

    @classmethod
    def fit(
        cls,
        source: Source | Iterable[Source],
        *,
        like: Source | Iterable[Source],
        method: str = "objects",
        mask: Source | None = None,
        like_mask: Source | Iterable[Source] | None = None,
        seed: int = 0,
    ) -> "ColorMap":
        """Learn the one map that gives the sources the references' colours.

        Parameters
        ----------
        source : picture, folder or list of them
        like, method, mask, like_mask, seed
            As for `Matcher`, which has more options.

        Returns
        -------
        ColorMap

        Examples
        --------
        >>> ColorMap.fit("series/", like="reference.jpg").save("look.cube")
        """
        from retint.matching.matcher import Matcher

        return Matcher(like, method=method, mask=mask, like_mask=like_mask, seed=seed).fit(source)

    @classmethod
    def from_print(
        cls,
        original: Source | Iterable[Source],
        scan: Source | Iterable[Source],
        *,
        method: str = "objects",
        intent: str = "relative",
        seed: int = 0,
    ) -> "ColorMap":
        """Learn the correction that makes a printer's prints match their originals.

        Parameters
        ----------
        original, scan : picture, or two lists of them
            What was printed, and a scan or photo of the print.
        method : {"objects", "paper"}
        intent : {"relative", "perceptual"}
            The first keeps printable colours exact. The second gives that up for shadow detail.
        seed : int
            For the choice of the pixels that are learnt from.

        Returns
        -------
        ColorMap

        Examples
        --------
        >>> ColorMap.from_print("chart.png", "scan.tif").save("printer.retint")
        """
        from retint.printing.pipeline import calibrate

        return calibrate(original, scan, method=method, intent=intent, seed=seed)

    @classmethod
    def from_file(cls, file: ModelFile) -> "ColorMap":
        facts, strength = file.settings.get("facts"), file.settings.get("strength")
        file.require(isinstance(facts, dict) and isinstance(strength, float) and 0 <= strength <= 1, "bad settings")
        return cls(read_mapping(file), file.settings["facts"], (file.path.absolute(),), file.settings["strength"])

    def lut(self, space: RgbSpace = SRGB, *, strength: float = 1.0) -> Lut:
        """The lookup table that does this to encoded pixels.

        Parameters
        ----------
        space : RgbSpace
            Of the pixels, such as a Picture's `space`.
        strength : float
            From 0 to 1.

        Returns
        -------
        Lut

        Examples
        --------
        >>> graded = look.lut().apply(pixels)
        """
        strength = check_strength(strength) * self.strength
        if strength == 1 and isinstance(self.mapping, TableMap) and alike(space, self.mapping.space):
            return self.mapping.lut
        key = space.to_xyz.tobytes() + space.curves.tobytes(), strength
        if (lut := self._baked.get(key)) is None:
            if len(self._baked) >= _HELD_TABLES:
                self._baked.clear()
            lut = self._baked[key] = bake(weakened(self.mapping, strength), space, self._table_size(space))
        return lut

    def _table_size(self, space: RgbSpace) -> int:
        """A smooth map needs few nodes, unless a wide gamut spreads them thin. A table keeps its own nodes."""
        if isinstance(self.mapping, TableMap):
            is_coarse = len(self.mapping.lut.table) == _COARSE and alike(space, self.mapping.space)
        else:
            is_coarse = isinstance(self.mapping, ObjectColorMap) and space.from_xyz[0, 0] > _NARROW_GAMUT
        return _COARSE if is_coarse else _FINE

    @cached_property
    def _baked(self) -> dict[tuple[bytes, float], Lut]:
        return {}

    def using(self, *, strength: float = 1.0, only: Source | None = None) -> "ApplyOperation":
        """The operation that applies it, for `retint.process`. The options are those of `apply`.

        Examples
        --------
        >>> retint.process(look.using(strength=0.5), "photos/", "graded/")
        """
        return ApplyOperation(self, check_strength(strength), None if only is None else open_mask(only))

    @keeps_kind
    def apply(self, source: Sources, *, strength: float = 1.0, only: Source | None = None) -> Any:
        """Change a picture's colours.

        Parameters
        ----------
        source : picture, list or batch
            Anything that `Picture.open` takes.
        strength : float
            From 0, no change, to 1.
        only : picture or boolean array, optional
            A mask of the picture's shape, at any size. Only where it is white does the picture change.

        Returns
        -------
        result
            The same kind as `source`. A path gives a Picture.

        Examples
        --------
        >>> look.apply("photo.jpg", strength=0.5).save("graded.jpg")
        """
        return self.using(strength=strength, only=only).apply(source)

    def save(
        self, path: PathLike, *, overwrite: bool = False, lut_space: PathLike | None = None, lut_size: int | None = None
    ) -> None:
        """Write the map in the format that the suffix names.

        Parameters
        ----------
        path : path
            A .retint file, or a lookup table: .cube, HaldCLUT .png, or ICC device link .icc.
        overwrite : bool
            Whether an existing file may be replaced. One that the map was made from never is.
        lut_space : path or str, optional
            The space of the pictures that a table is for: an ICC file, "srgb" (the default), "p3", "adobe-rgb"
            or "prophoto".
        lut_size : int, optional
            A table's points along each side, from 2 to 144, and for a HaldCLUT a square.

        Examples
        --------
        >>> look.save("look.cube", lut_space="p3", lut_size=33)
        """
        space = check_lut_options(check_map_suffix(path), lut_space, lut_size)
        target = guard_output(path, reads=(*self.reads, lut_space), overwrite=overwrite)
        if target.suffix.lower() in ENCODERS:
            write_lut(target, self.lut(space), lut_space, lut_size)
        else:
            settings = {"facts": dict(self.facts), "strength": float(self.strength)}
            write_model(target, KIND, settings, mapping_arrays(self.mapping))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return mime_bundle(np.hstack([sweep := hue_sweep(), self.apply(sweep)]))

    def __repr__(self) -> str:
        about = self.facts.get("summary") or ", ".join(path.name for path in self.reads[:1])
        return f"<ColorMap: {about}>" if about else "<ColorMap>"


def check_map_suffix(path: PathLike) -> PathLike:
    check_path(path, "The place to save to")
    if Path(path).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: a colour map is saved as {', '.join(SUFFIXES)}. Use one of these endings.")
    return path


def check_lut_options(path: PathLike, lut_space: PathLike | None, lut_size: int | None) -> RgbSpace:
    """Raise if they do not suit the file, and give the space."""
    if Path(path).suffix.lower() not in ENCODERS and (lut_space, lut_size) != (None, None):
        raise UsageError(
            f"{path}: a .retint file serves every space and has no size. "
            f"Save a .cube, or leave out {option('lut_space')} and {option('lut_size')}."
        )
    if lut_size is not None:
        check_lut_size(path, lut_size)
    return SRGB if lut_space is None else named_space(lut_space)


class ApplyOperation(Operation):
    """A colour map, with how strongly and where to apply it."""

    word = "graded"

    def __init__(self, color_map: ColorMap, strength: float, only: Picture | None) -> None:
        self.color_map, self.strength, self.only = color_map, strength, only
        self.reads = color_map.reads + (only.reads if only else ())

    def plan(self, page: Picture) -> RenderPlan:
        mask = read_mask(self.only, page, FINE_MASK_SIDE) if self.only else None
        layer = Layer(self.color_map.lut(page.space, strength=self.strength), mask)
        return RenderPlan(LayerPainter([layer], page.height, page.width))

    def fingerprint(self, source: Path) -> str:
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        options = self.strength * self.color_map.strength, mask_digest(self.only, FINE_MASK_SIDE)
        return digest(options, *mapping_arrays(self.color_map.mapping).values())
