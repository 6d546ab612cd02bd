"""What can be chosen about a colorizer's forest."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from retint.core.errors import UsageError
from retint.core.wording import option

METHODS = ("semantic", "local", "paper")
PRETRAINED = "pretrained"
"""The method's name where there are no references to learn from."""
MOST_FOR_ONE_SCENE = 30
"""More references than this are a library."""
REBALANCINGS = ("smoothed", "divide", "none")
DETAILS = (1, 2, 3)

_RANGES: dict[str, tuple[float, float]] = {
    "trees": (1, 256),
    "patch": (1, 15),
    "candidates": (1, 10_000),
    "min_samples": (2, 1_000_000),
    "min_gain": (0, 1000),
    "max_depth": (1, 64),
    "samples": (100, 1_000_000),
}


@dataclass(frozen=True, kw_only=True)
class ForestSettings:
    """How a colorizer's forest is grown. Whatever is left as None takes the method's own value.

    Parameters
    ----------
    trees : int, from 1 to 256
    candidates : int, from 1 to 10,000
        Random tests tried at each node.
    min_samples : int, from 2 to 1,000,000
        A node with fewer samples is a leaf.
    min_gain : float, from 0 to 1000
        A node is a leaf if no test lowers its impurity by this much.
    max_depth : int, from 1 to 64
    samples : int, from 100 to 1,000,000
        Pixels drawn to grow each tree.
    patch : int, odd, from 1 to 15
        The side of the square that tests read. Only for "paper".
    rebalance : {"smoothed", "divide", "none"}
        How rare colours are favoured. Only for "paper".

    Examples
    --------
    >>> retint.Colorizer.fit("beach-photos", forest=retint.ForestSettings(trees=48))
    """

    trees: int | None = None
    candidates: int | None = None
    min_samples: int | None = None
    min_gain: float | None = None
    max_depth: int | None = None
    samples: int | None = None
    patch: int | None = None
    rebalance: str | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value, kinds = getattr(self, name), (int, float) if name == "min_gain" else (int,)
            if value is not None and not (isinstance(value, kinds) and low <= value <= high):
                raise UsageError(f"{name} must be a number from {low} to {high}, not {value!r}.")
        if self.patch is not None and self.patch % 2 == 0:
            raise UsageError(f"patch must be odd, not {self.patch}.")
        if self.rebalance not in (None, *REBALANCINGS):
            raise UsageError(f"rebalance must be one of {', '.join(REBALANCINGS)}, not {self.rebalance!r}.")

    def chosen(self) -> dict[str, Any]:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) is not None}

    def completed(self, method: str) -> Self:
        if method != "paper" and (self.patch or self.rebalance):
            raise UsageError(f"patch and rebalance belong to the paper's method. Add {option('method', 'paper')}.")
        return replace(self, **_DEFAULTS[method] | self.chosen())


_DEFAULTS: dict[str, dict[str, Any]] = {
    "paper": {
        "trees": 4,
        "candidates": 150,
        "min_samples": 10,
        "min_gain": 1e-4,
        "max_depth": 24,
        "samples": 40_000,
        "patch": 5,
        "rebalance": "smoothed",
    },
    "local": {
        "trees": 32,
        "candidates": 10,
        "min_samples": 20,
        "min_gain": 0,
        "max_depth": 32,
        "samples": 16_000,
    },
    "semantic": {
        "trees": 24,
        "candidates": 20,
        "min_samples": 20,
        "min_gain": 0,
        "max_depth": 32,
        "samples": 6_000,
    },
}
