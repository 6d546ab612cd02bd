"""Skin, sky and foliage. scripts/fit_probes.py makes their probes, and measures the last two."""

from functools import cache

from retint.io.colors_file import PreferredColor
from retint.vision.probes import built_in_probes


@cache
def built_in_colors() -> dict[str, PreferredColor]:
    skin, sky, foliage = (tuple(built_in_probes()[name].tolist()) for name in ("skin", "sky", "foliage"))
    return {
        # Chen, Chen, Ohta and Luo (2013) found C* 25.4 at 50.5° to be preferred.
        "skin": PreferredColor(49, (25, 25), skin, reach=50, dark=30, threshold=0.6),
        "sky": PreferredColor(272, (30, 70), sky, leeway=10, strength=0.5, reach=70, dark=50, hues=(205, 305)),
        "foliage": PreferredColor(125, (30, 70), foliage, leeway=3, strength=0.5, reach=70, dark=40, hues=(100, 185)),
    }
